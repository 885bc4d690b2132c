// The moderation desk's keys.
export {};

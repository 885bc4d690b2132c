// The project pages' behaviour.
export {};

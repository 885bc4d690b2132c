// As much of Node's API as opencode.js uses.

declare const process: { argv: string[] };

declare module "node:child_process" {
  export function execFile(
    program: string,
    args: string[],
    options: { timeout?: number; signal?: AbortSignal },
    done: (error: Error | null, stdout: string) => void,
  ): { stdin: { on(event: "error", listener: () => void): void; end(text: string): void } };
}

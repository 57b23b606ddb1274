// What the loader uses of worker.js, which wasm-bindgen generates during the build.
export default function init(options: { module_or_path: string }): Promise<{ memory: WebAssembly.Memory }>;
export function start(): Promise<void>;
export function on_event(name: string, details: unknown[]): void;
export function on_request(message: unknown, sender: unknown): Promise<unknown>;

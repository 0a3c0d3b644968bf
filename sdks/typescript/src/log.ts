let write: (message: string) => void = () => {};

/** Messages for whoever runs the host. They count toward the policy's output limit. */
export const log = {
  /** Writes a line that the host shows under `-v`. */
  debug(message: string): void {
    write(message);
  },
};

/** Says where the log goes. It is apart from `Host`, since `check` and `migrate` can log too. */
export function logTo(sink: (message: string) => void): void {
  write = sink;
}

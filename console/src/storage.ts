/** A JSON value in the browser's storage. Where that is full or forbidden, the console goes on without. */
export class Stored<T> {
  constructor(
    private readonly place: "localStorage" | "sessionStorage",
    private readonly key: string,
    private readonly fallback: T,
  ) {}

  get(): T {
    try {
      return (JSON.parse(window[this.place].getItem(`tenon.${this.key}`) ?? "null") as T | null) ?? this.fallback;
    } catch {
      return this.fallback;
    }
  }

  set(value: T | null): void {
    try {
      window[this.place].setItem(`tenon.${this.key}`, JSON.stringify(value));
    } catch {
      // See above.
    }
  }
}

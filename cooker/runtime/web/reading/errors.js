// What can go wrong with a package. A message says what was found, and then what to do.

export class PackageError extends Error {
  name = "PackageError";

  /**
   * `code` is one of:
   *   "damaged"  it is cut, altered, or no package
   *   "version"  it is of a newer format
   *   "zstd"     it needs zstd, which browsers lack
   *   "changed"  another package has taken its address since it was opened
   *   "absent"   the server has no such file
   *   "refused"  the server will not give it out, or this browser cannot read it
   *   "network"  the server cannot be reached just now. This alone is worth trying again
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A fault in a package's bytes, told by code that does not know the package's address. */
export class Damage extends Error {}

/** An address as messages give it: without its query, which may hold a token. */
export const shown = (url) => url.href.replace(/[?#].*/, "");

export function damaged(url, what) {
  return new PackageError("damaged", `${shown(url)} is damaged: ${what}. Upload it again, or cook it again.`);
}

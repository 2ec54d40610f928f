package aegis.rung.sel4.files;

/**
 * A part of the tree that acts like a mount: it has one kind of access, and a file cannot be
 * renamed out of it.
 */
final class Volume {
  enum Access {
    READ,
    /** Changes are recorded, and reach the host at the commit. */
    STAGED,
    /** Changes are discarded when the call ends. */
    PRIVATE
  }

  private final Access access;
  private final StagingStore store;

  Volume(Access access, StagingStore store) {
    this.access = access;
    this.store = store;
  }

  Access access() {
    return access;
  }

  StagingStore store() {
    return store;
  }
}

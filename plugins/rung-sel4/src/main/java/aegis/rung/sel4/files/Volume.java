package aegis.rung.sel4.files;

/**
 * A part of the tree that acts as a mount does: it has one kind of access, and no rename leaves it.
 */
final class Volume {
  enum Access {
    READ,
    /** Changes are recorded, and reach the host at the commit. */
    STAGED,
    /** Changes end with the call. */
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

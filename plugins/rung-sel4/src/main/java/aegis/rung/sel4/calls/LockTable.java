package aegis.rung.sel4.calls;

import aegis.rung.sel4.files.ErrnoException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The locked byte ranges of one family of locks, on all files. */
final class LockTable {
  static final int MAX_RANGES = 4096;

  /** A lock on the bytes from {@code first} to {@code last}, inclusive. */
  record Lock(long inode, Object owner, boolean exclusive, long first, long last) {
    private boolean overlaps(Lock other) {
      return inode == other.inode && first <= other.last && other.first <= last;
    }

    private boolean adjoins(Lock other) {
      return inode == other.inode && (first - 1 == other.last || other.first - 1 == last);
    }

    private Lock withRange(long newFirst, long newLast) {
      return new Lock(inode, owner, exclusive, newFirst, newLast);
    }
  }

  private List<Lock> locks = new ArrayList<>();

  /** Returns the lowest lock of another owner that keeps this one from being taken. */
  Optional<Lock> conflict(Lock wanted) {
    return locks.stream()
        .filter(held -> !held.owner.equals(wanted.owner) && held.overlaps(wanted))
        .filter(held -> held.exclusive || wanted.exclusive)
        .min(Comparator.comparingLong(Lock::first));
  }

  /** Replaces what the owner holds in this range, and joins the lock with its like on each side. */
  void lock(Lock wanted) throws ErrnoException {
    List<Lock> changed = new ArrayList<>();
    Lock joined = wanted;
    for (Lock held : without(wanted)) {
      if (held.owner.equals(wanted.owner)
          && held.exclusive == wanted.exclusive
          && held.adjoins(wanted)) {
        joined =
            joined.withRange(Math.min(held.first, joined.first), Math.max(held.last, joined.last));
      } else {
        changed.add(held);
      }
    }
    changed.add(joined);
    replace(changed);
  }

  /** Frees what the owner holds in this range. That can fail, since it may split a lock in two. */
  void unlock(Lock range) throws ErrnoException {
    replace(without(range));
  }

  void unlockAll(long inode, Object owner) {
    locks.removeIf(held -> held.inode == inode && held.owner.equals(owner));
  }

  private List<Lock> without(Lock range) {
    List<Lock> rest = new ArrayList<>();
    for (Lock held : locks) {
      if (!held.owner.equals(range.owner) || !held.overlaps(range)) {
        rest.add(held);
        continue;
      }
      if (held.first < range.first) {
        rest.add(held.withRange(held.first, range.first - 1));
      }
      if (held.last > range.last) {
        rest.add(held.withRange(range.last + 1, held.last));
      }
    }
    return rest;
  }

  private void replace(List<Lock> changed) throws ErrnoException {
    ErrnoException.require(changed.size() <= MAX_RANGES, ErrnoException.ENOLCK);
    locks = changed;
  }
}

package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Test;

/** What a virtual machine's file locks must do beyond the conformance kit's checks. */
@Rungs(
    value = {},
    once = "microvm-emulated")
class VmLocksIT extends OnEachRung {
  private static final String PYTHON = "/usr/bin/python3";

  /** Commits each line of its input as a row, over one connection that stays open. */
  private static final String WRITER =
      """
      import sqlite3, sys
      db = sqlite3.connect('box/db', timeout=0.2, isolation_level=None)
      for line in sys.stdin:
          try:
              db.execute('pragma journal_mode=' + sys.argv[1])
              db.execute('create table if not exists rows(name)')
              db.execute('insert into rows values (?)', [line.strip()])
              print(line.strip(), 'committed', flush=True)
          except sqlite3.OperationalError as error:
              print(line.strip(), error, flush=True)
      """;

  private TestCommand inVm(String... arguments) throws IOException {
    here.mkdir("box");
    return run("--write", "box", "--", PYTHON, "-Sc").with(arguments);
  }

  private TestCommand onHost(String... arguments) throws IOException {
    return here.command(PYTHON, "-Sc").with(arguments);
  }

  private static void tell(RunningCommand program, String line, String answer) throws IOException {
    program.process().outputWriter().append(line).append('\n').flush();
    program.awaitOutput(line + " ");
    program.awaitOutput(line + " " + answer);
  }

  private static void finish(RunningCommand program) throws IOException {
    program.process().outputWriter().close();
    assertThat(program.await().status()).isZero();
  }

  private String rows() throws IOException {
    String script =
        """
        import sqlite3
        db = sqlite3.connect('box/db')
        print(*db.execute('pragma integrity_check').fetchone(), *(r for r, in db.execute('select * from rows')))
        """;
    return onHost(script).succeed().stdout().strip();
  }

  @Test
  void sqliteInWalModeKeepsEveryCommitThatSucceeded() throws IOException {
    try (RunningCommand vm = inVm(WRITER, "wal").start();
        RunningCommand host = onHost(WRITER, "wal").start()) {
      tell(vm, "vm1", "committed");
      tell(host, "host1", "database is locked");
      tell(vm, "vm2", "committed");
      vm.signal("TERM");
      vm.await();
      tell(host, "host2", "committed");
      try (RunningCommand later = inVm(WRITER, "wal").start()) {
        tell(later, "vm3", "database is locked");
        tell(host, "host3", "committed");
        finish(host);
        tell(later, "vm4", "committed");
        finish(later);
      }
    }

    assertThat(rows()).isEqualTo("ok vm1 vm2 host2 host3 vm4");
  }

  @Test
  void sqliteWithARollbackJournalTakesTurnsWithTheHost() throws IOException {
    try (RunningCommand vm = inVm(WRITER, "delete").start();
        RunningCommand host = onHost(WRITER, "delete").start()) {
      tell(vm, "vm1", "committed");
      tell(host, "host1", "committed");
      tell(vm, "vm2", "committed");
      finish(vm);
      finish(host);
    }

    assertThat(rows()).isEqualTo("ok vm1 host1 vm2");
  }

  @Test
  void aCounterInASharedMappingLosesNoIncrementUnderALock() throws IOException {
    String script =
        """
        import fcntl, mmap, sys, time
        file = open('box/counter', 'r+b')
        counter = mmap.mmap(file.fileno(), 0)
        for line in sys.stdin:
            for _ in range(int(line)):
                fcntl.lockf(file, fcntl.LOCK_EX)
                seen = int(counter[:])
                time.sleep(0.002)
                counter[:] = b'%04d' % (seen + 1)
                fcntl.lockf(file, fcntl.LOCK_UN)
                time.sleep(0.002)
            print(line.strip(), 'done', flush=True)
        """;
    Path counter = here.write("box/counter", "0000");
    try (RunningCommand vm = inVm(script).start();
        RunningCommand host = onHost(script).start()) {
      tell(vm, "1", "done");
      tell(host, "1", "done");
      vm.process().outputWriter().append("100\n").flush();
      tell(host, "300", "done");
      finish(vm);
      finish(host);
    }

    assertThat(counter).hasContent("0402");
  }

  @Test
  void takingALockRefreshesAnotherOpenFileWhoseSizeAndTimeStayed() throws IOException {
    String script =
        """
        import fcntl, os, sys
        data, lock = os.open('box/data', os.O_RDWR), open('box/lock', 'w')
        os.pwrite(data, b'old', 0)
        for line in sys.stdin:
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.fchmod(data, 0o644)
            print(line.strip(), os.pread(data, 3, 0).decode(), flush=True)
            fcntl.flock(lock, fcntl.LOCK_UN)
        """;
    Path data = here.write("box/data", "");
    try (RunningCommand vm = inVm(script).start()) {
      tell(vm, "first", "old");
      FileTime time = Files.getLastModifiedTime(data);
      Files.setLastModifiedTime(Files.writeString(data, "new"), time);
      tell(vm, "second", "new");
    }
  }

  @Test
  void processesOfOneMachineLockAsOnLinuxAndAWaiterHoldsNothingUp() throws IOException {
    String script =
        """
        import fcntl, os, signal, sqlite3, struct, time
        def in_child(action):
            pid = os.fork()
            if not pid:
                action()
                os._exit(0)
            return pid
        def holder(fd):
            wanted = struct.pack('hhqqi4x', fcntl.F_WRLCK, 0, 0, 0, 0)
            kind, _, _, _, pid = struct.unpack('hhqqi4x', fcntl.fcntl(fd, fcntl.F_GETLK, wanted))
            print('free' if kind == fcntl.F_UNLCK else 'parent' if pid == os.getppid() else 'held')
        fd = os.open('box/file', os.O_RDWR | os.O_CREAT)
        fcntl.lockf(fd, fcntl.LOCK_EX)
        os.waitpid(in_child(lambda: holder(fd)), 0)
        waiter = in_child(lambda: fcntl.lockf(fd, fcntl.LOCK_EX))
        time.sleep(0.5)
        print(os.listdir('box'))
        os.kill(waiter, signal.SIGKILL)
        print(os.waitpid(waiter, 0)[1])
        os.close(os.open('box/file', os.O_RDONLY))
        os.waitpid(in_child(lambda: holder(fd)), 0)

        other = os.open('box/file', os.O_RDWR)
        fcntl.fcntl(other, fcntl.F_OFD_SETLK, struct.pack('hhqqi4x', fcntl.F_WRLCK, 0, 0, 0, 0))
        os.unlink('box/file')
        waiter = in_child(lambda: (os.close(other), fcntl.lockf(fd, fcntl.LOCK_EX), print('got it')))
        time.sleep(0.5)
        print('closing')
        os.close(other)
        os.waitpid(waiter, 0)

        def insert(count):
            db = sqlite3.connect('box/db', timeout=600, isolation_level=None)
            db.execute('pragma journal_mode=wal')
            db.execute('create table if not exists rows(name)')
            for _ in range(count):
                db.execute('insert into rows values (1)')
            total, = db.execute('select count(*) from rows').fetchone()
            db.close()
            return total
        insert(0)
        for pid in [in_child(lambda: insert(20)) for _ in range(3)]:
            os.waitpid(pid, 0)
        print(insert(0))
        """;
    here.mkdir("box");

    assertThat(run("--write", "box", "--", PYTHON, "-Suc", script).succeed().stdout().lines())
        .containsExactly("parent", "['file']", "9", "free", "closing", "got it", "60");
  }
}

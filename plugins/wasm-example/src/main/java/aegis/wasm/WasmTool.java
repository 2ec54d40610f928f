package aegis.wasm;

import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import aegis.spi.Running;
import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import run.endive.runtime.ByteArrayMemory;
import run.endive.runtime.ImportValues;
import run.endive.runtime.Instance;
import run.endive.runtime.Memory;
import run.endive.wasi.WasiExitException;
import run.endive.wasi.WasiOptions;
import run.endive.wasi.WasiPreview1;
import run.endive.wasm.UnlinkableException;
import run.endive.wasm.WasmEngineException;
import run.endive.wasm.WasmModule;
import run.endive.wasm.types.MemoryLimits;

/** A running module. It sees its three streams and two folders in memory, and nothing else. */
final class WasmTool implements Running {
  /** 256 MiB, in pages of 64 KiB. */
  private static final int MAX_PAGES = 4096;

  private static final long MAX_FILE_BYTES = 64L << 20;

  /** What a shell reports for a program that aborted. */
  private static final Exit TRAPPED = Exit.withCode(134);

  private final Pipe stdin = Pipe.open();
  private final Pipe stdout = Pipe.open();
  private final Pipe stderr = Pipe.open();
  private final FutureTask<Exit> result;
  private final Thread thread;
  private volatile boolean killed;

  private WasmTool(WasmModule module, Launch launch, String home) throws IOException {
    result = new FutureTask<>(() -> run(module, launch, home));
    thread = new Thread(result, "wasm");
    thread.setDaemon(true);
  }

  static WasmTool start(WasmModule module, Launch launch, String home) throws IOException {
    WasmTool tool = new WasmTool(module, launch, home);
    tool.thread.start();
    return tool;
  }

  private Exit run(WasmModule module, Launch launch, String home)
      throws IOException, ProgramException {
    try (InputStream in = Channels.newInputStream(stdin.source());
        OutputStream out = Channels.newOutputStream(stdout.sink());
        OutputStream err = Channels.newOutputStream(stderr.sink());
        FileSystem files =
            Jimfs.newFileSystem(
                Configuration.unix().toBuilder()
                    .setAttributeViews("unix")
                    .setMaxSize(MAX_FILE_BYTES)
                    .build())) {
      WasiOptions.Builder options =
          WasiOptions.builder()
              .withArguments(launch.command())
              .withRandom(new SecureRandom())
              .withStdin(in, false)
              .withStdout(out, false)
              .withStderr(err, false);
      launch.environment().forEach(options::withEnvironment);
      for (String folder : List.of("/tmp", home)) {
        options.withDirectory(folder, Files.createDirectories(files.getPath(folder)));
      }
      return execute(module, options.build());
    }
  }

  private static Exit execute(WasmModule module, WasiOptions options) throws ProgramException {
    try (WasiPreview1 wasi = WasiPreview1.builder().withOptions(options).build()) {
      // Building an instance runs its _start function.
      Instance.builder(module)
          .withImportValues(ImportValues.builder().addFunction(wasi.toHostFunctions()).build())
          .withMemoryFactory(WasmTool::boundedMemory)
          .build();
      return Exit.withCode(0);
    } catch (WasiExitException e) {
      return Exit.withCode(e.exitCode() & 0xff);
    } catch (UnlinkableException e) {
      throw ProgramException.notExecutable(
          "the module needs more than WASI preview 1 (" + e.getMessage() + ")",
          "Build it for wasm32-wasi");
    } catch (WasmEngineException trap) {
      return TRAPPED;
    }
  }

  private static Memory boundedMemory(MemoryLimits asked) {
    // This throws if the module starts with more than the bound.
    return new ByteArrayMemory(
        new MemoryLimits(asked.initialPages(), Math.min(asked.maximumPages(), MAX_PAGES)));
  }

  /** The interpreter checks for an interrupt at each call and loop. It also ends a blocked read. */
  void kill() {
    killed = true;
    thread.interrupt();
  }

  void closeHostEnds() {
    try (Pipe.SinkChannel in = stdin.sink();
        Pipe.SourceChannel out = stdout.source();
        Pipe.SourceChannel err = stderr.source()) {
      // Leaving this block closes all three, even if one fails.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public OutputStream stdin() {
    return Channels.newOutputStream(stdin.sink());
  }

  @Override
  public InputStream stdout() {
    return Channels.newInputStream(stdout.source());
  }

  @Override
  public InputStream stderr() {
    return Channels.newInputStream(stderr.source());
  }

  @Override
  public Exit await() throws InterruptedException, RungException {
    try {
      Exit exit = result.get();
      return killed ? Exit.killed() : exit;
    } catch (ExecutionException e) {
      if (killed) {
        return Exit.killed();
      }
      throw e.getCause() instanceof ProgramException refusal
          ? refusal
          : new RungException("the interpreter failed: " + e.getCause(), "", e);
    }
  }
}

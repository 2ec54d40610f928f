package aegis.wasm;

import aegis.spi.Launch;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;
import run.endive.wasm.Parser;
import run.endive.wasm.WasmEngineException;
import run.endive.wasm.WasmModule;
import run.endive.wasm.types.ExportSection;

/** Loads one module, and runs it on a thread of its own. */
final class WasmSandbox implements Sandbox {
  private final SandboxSpec spec;
  private Optional<WasmTool> tool = Optional.empty();
  private boolean killed;

  WasmSandbox(SandboxSpec spec) {
    this.spec = spec;
  }

  @Override
  public Running start(Launch launch) throws RungException {
    WasmModule module = load(launch.command().get(0));
    synchronized (this) {
      if (killed) {
        throw new RungException("the sandbox was killed", "");
      }
      try {
        tool = Optional.of(WasmTool.start(module, launch, spec.home()));
      } catch (IOException e) {
        throw new RungException("the tool's streams cannot be made: " + e.getMessage(), "", e);
      }
      return tool.get();
    }
  }

  private WasmModule load(String program) throws RungException {
    try {
      Path file = Path.of(spec.workingDirectory()).resolve(program).toRealPath();
      // The host chose this file. If the path leads elsewhere now, a link has taken its place.
      if (spec.files().stream().noneMatch(granted -> file.equals(Path.of(granted.path())))) {
        throw ProgramException.notFound(program + " has been replaced by a link", "Restore it");
      }
      try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
        return requireCommand(Parser.parse(in), program);
      }
    } catch (IOException e) {
      throw ProgramException.notFound(program + " cannot be read: " + e, "Check its path");
    } catch (WasmEngineException e) {
      throw ProgramException.notExecutable(
          program + " is not a WebAssembly module (" + e.getMessage() + ")",
          "Build it for wasm32-wasi");
    }
  }

  private static WasmModule requireCommand(WasmModule module, String program)
      throws ProgramException {
    ExportSection exports = module.exportSection();
    for (int i = 0; i < exports.exportCount(); i++) {
      if (exports.getExport(i).name().equals("_start")) {
        return module;
      }
    }
    throw ProgramException.notExecutable(
        program + " is a library, with no _start function",
        "Build it as a program for wasm32-wasi");
  }

  @Override
  public synchronized void kill() {
    killed = true;
    tool.ifPresent(WasmTool::kill);
  }

  @Override
  public synchronized void close() {
    kill();
    tool.ifPresent(WasmTool::closeHostEnds);
  }
}

package aegis.cli;

import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The parent of the commands on workspaces, and those among them that only pass on a request. */
@Command(
    name = "workspace",
    description = "Keep a sandbox for a whole task, and review its changes before they count.",
    synopsisSubcommandLabel = "ACTION",
    subcommands = {
      WorkspaceCreateCommand.class,
      WorkspaceExecCommand.class,
      WorkspaceListCommand.class,
      WorkspaceDiffCommand.class,
      WorkspaceApplyCommand.class,
      WorkspaceCommand.Discard.class,
      WorkspaceCommand.Snapshot.class,
      WorkspaceCommand.Restore.class,
      WorkspaceCommand.Fork.class,
      WorkspaceCommand.Stop.class,
      WorkspaceCommand.Remove.class
    },
    footer = {
      "%nExample:",
      "  aegis workspace create task --stage .",
      "  aegis workspace exec task -- make",
      "  aegis workspace diff task"
    })
final class WorkspaceCommand extends Subcommand {
  @Override
  int execute() {
    return misused(
        "workspace needs an action, such as create, exec or list. See: aegis workspace --help");
  }

  /** A command on one existing workspace. */
  abstract static class OnOne extends Subcommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The workspace.")
    String name = "";

    final int ask(String action, String argument) throws IOException {
      try (HostConnection host = HostConnection.toManage(name)) {
        host.client()
            .call(HostConnection.request(action, name).put("argument", argument), frame -> {});
      }
      return 0;
    }
  }

  @Command(name = "discard", description = "Drop the staged changes. It ends the processes.")
  static final class Discard extends OnOne {
    @Override
    int execute() throws IOException {
      return ask("discard", "");
    }
  }

  @Command(name = "snapshot", description = "Save the workspace's files under a tag.")
  static final class Snapshot extends OnOne {
    @Parameters(index = "1", paramLabel = "TAG", description = "The snapshot's name.")
    private String tag = "";

    @Option(names = "--remove", description = "Delete that snapshot instead.")
    private boolean removes;

    @Override
    int execute() throws IOException {
      return ask(removes ? "remove-snapshot" : "snapshot", tag);
    }
  }

  @Command(name = "restore", description = "Go back to a snapshot's files. It ends the processes.")
  static final class Restore extends OnOne {
    @Parameters(index = "1", paramLabel = "TAG", description = "The snapshot's name.")
    private String tag = "";

    @Override
    int execute() throws IOException {
      return ask("restore", tag);
    }
  }

  @Command(
      name = "fork",
      description = "Make a second workspace with the same files, grants and label.")
  static final class Fork extends OnOne {
    @Parameters(index = "1", paramLabel = "NEW", description = "The second workspace's name.")
    private String other = "";

    @Override
    int execute() throws IOException {
      return ask("fork", other);
    }
  }

  @Command(name = "stop", description = "End the workspace's processes, and keep its files.")
  static final class Stop extends OnOne {
    @Override
    int execute() throws IOException {
      return ask("stop", "");
    }
  }

  @Command(
      name = "remove",
      description = "Delete the workspace, with its staged changes and snapshots.")
  static final class Remove extends OnOne {
    @Override
    int execute() throws IOException {
      return ask("remove", "");
    }
  }
}

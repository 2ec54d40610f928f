package aegis.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SplicePipeTest {
  @AutoClose private ServerSocket listener;
  @AutoClose private Socket other;
  @AutoClose private Socket client;
  @AutoClose private Socket server;
  @AutoClose private SplicePipe splicePipe;
  private Process cat;

  @BeforeEach
  void connect() throws IOException {
    assumeTrue(LinuxSyscalls.isNativeAccessAllowed(), "this Java needs --enable-native-access");
    listener = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
    other = new Socket(listener.getInetAddress(), listener.getLocalPort());
    try (Socket decoy = listener.accept()) {
      decoy.getOutputStream().write("another's".getBytes(UTF_8));
    }
    client = new Socket(listener.getInetAddress(), listener.getLocalPort());
    server = listener.accept();
    cat = new ProcessBuilder("cat").start();
    splicePipe = SplicePipe.toward(Path.of("/proc/" + cat.pid() + "/fd/0"), 1 << 16).orElseThrow();
  }

  @AfterEach
  void endCat() {
    if (cat != null) {
      cat.destroy();
    }
  }

  private int fill() throws IOException {
    return splicePipe.fill(
        (InetSocketAddress) client.getLocalSocketAddress(),
        (InetSocketAddress) client.getRemoteSocketAddress());
  }

  @Test
  void theBytesOfThatVerySocketArriveInThePartsThatAreAskedFor() throws IOException {
    server.getOutputStream().write("onetwo".getBytes(UTF_8));
    server.close();

    assertThat(fill()).isEqualTo(6);
    splicePipe.drain(3);
    cat.getOutputStream().write(' ');
    cat.getOutputStream().close();
    splicePipe.drain(3);
    assertThat(fill()).isEqualTo(-1);
    splicePipe.close();

    assertThat(cat.getInputStream()).hasContent("one two");
    assertThat(other.getInputStream()).hasContent("another's");
  }

  @Test
  void aDescriptorThatNowMeansAnotherSocketIsNotRead() throws IOException {
    InetSocketAddress local = (InetSocketAddress) client.getLocalSocketAddress();
    InetSocketAddress remote = (InetSocketAddress) client.getRemoteSocketAddress();
    server.getOutputStream().write(1);
    assertThat(splicePipe.fill(local, remote)).isOne();
    splicePipe.drain(1);

    SocketHandle handle = SocketHandle.find(local, remote).orElseThrow();
    SocketHandle replacement =
        SocketHandle.find(
                (InetSocketAddress) other.getLocalSocketAddress(),
                (InetSocketAddress) other.getRemoteSocketAddress())
            .orElseThrow();
    // This has the effect of a close followed by a new socket that gets the same number.
    LinuxSyscalls.call("dup2", replacement.descriptor(), handle.descriptor());

    assertThat(handle.isOpen()).isFalse();
    assertThat(splicePipe.fill(local, remote)).isZero();
    assertThat(other.getInputStream()).hasContent("another's");
  }

  @Test
  void aResetIsNotTakenForTheEnd() throws IOException {
    server.getOutputStream().write(1);
    assertThat(fill()).isOne();
    splicePipe.drain(1);
    server.setSoLinger(true, 0);
    server.close();
    assertThatThrownBy(this::fill).isInstanceOf(IOException.class);
  }

  @Test
  void aPipeThatHasLostItsReaderFails() throws Exception {
    server.getOutputStream().write(1);
    assertThat(fill()).isOne();
    cat.destroyForcibly().waitFor();
    assertThatThrownBy(() -> splicePipe.drain(1)).isInstanceOf(IOException.class);
  }

  @Test
  void whatCannotBeFoundIsLeftToTheUsualWay() throws IOException {
    InetSocketAddress end = (InetSocketAddress) client.getLocalSocketAddress();
    assertThat(splicePipe.fill(end, end)).isZero();
    assertThat(SplicePipe.toward(Path.of("/proc/self/fd/absent"), 1 << 16)).isEmpty();
  }
}

package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import org.jobtally.kernel.Libc;
import org.junit.jupiter.api.Test;

class TcpSocketsTest {
    private final SocketDiagnostics diagnostics = new SocketDiagnostics();

    @Test
    void bothSourcesNameTheOwnerOfAnOpenSocketAndNobodyOnceItIsClosed() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            InetSocketAddress to = (InetSocketAddress) listener.getLocalSocketAddress();
            InetSocketAddress from;
            Optional<Long> diagnosed;
            try (Socket client = new Socket(to.getAddress(), to.getPort())) {
                from = (InetSocketAddress) client.getLocalSocketAddress();
                assertThat(TcpSockets.fromTables(from, to)).contains(Libc.geteuid());
                diagnosed = diagnostics.owner(from, to);
            }
            assertThat(TcpSockets.fromTables(from, to)).isEmpty();
            assertThat(diagnostics.owner(from, to)).isEmpty();
            assumeTrue(diagnosed.isPresent(), "the kernel has no tcp_diag");
            assertThat(diagnosed).contains(Libc.geteuid());
        }
    }

    @Test
    void aListenerOnThePortIsNotTakenForTheConnection() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            InetSocketAddress listening = (InetSocketAddress) listener.getLocalSocketAddress();
            assertThat(TcpSockets.owner(listening, new InetSocketAddress(listening.getAddress(), 1)))
                    .isEmpty();
        }
    }
}

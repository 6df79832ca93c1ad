package org.jobtally.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import org.jobtally.support.WorkerPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibcTest {
    private static final int IN_CREATE = 0x100;
    private static final long NOBODY = 65_534;

    @TempDir
    Path directory;

    @Test
    void inotifyNamesANewFile() throws Exception {
        int fd = Libc.inotifyInit();
        try {
            Libc.inotifyAddWatch(fd, directory, IN_CREATE);
            byte[] events = new byte[256];
            assertThat(Libc.read(fd, events)).isZero();
            Files.createFile(directory.resolve("born"));
            assertThat(new String(events, 0, Libc.read(fd, events), StandardCharsets.ISO_8859_1))
                    .contains("born");
        } finally {
            Libc.close(fd);
        }
    }

    @Test
    void aFailureNamesItsOperationAndKeepsItsErrno() {
        Path absent = directory.resolve("absent");
        assertThatThrownBy(() -> Libc.open(absent, Libc.O_RDONLY))
                .hasMessageStartingWith("cannot open " + absent + ": ")
                .isInstanceOfSatisfying(
                        SystemCallException.class, e -> assertThat(e.errno()).isEqualTo(SystemCallException.ENOENT));
    }

    @Test
    void aPidfdBecomesReadableWhenItsProcessEnds() throws Exception {
        Process cat = new ProcessBuilder("cat").start();
        int pidfd = Libc.pidfdOpen((int) cat.pid());
        try (ReadySet ready = new ReadySet(1)) {
            ready.add(pidfd, 0);
            assertThat(ready.poll()).isZero();
            cat.getOutputStream().close();
            cat.waitFor();
            assertThat(ready.poll()).isOne();
        } finally {
            Libc.close(pidfd);
        }
    }

    @Test
    void anotherUsersIdentityHoldsForOneThreadAndIsRefusedWithoutRoot() throws Exception {
        if (Libc.geteuid() != 0) {
            assertThatThrownBy(() -> Libc.setfsuid(0)).isInstanceOf(SystemCallException.class);
            return;
        }
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        WorkerPool pool = new WorkerPool("test", 1, 1);
        Path theirs = pool.call(() -> {
                    Libc.setThreadGroups();
                    Libc.setfsgid(NOBODY);
                    Libc.setfsuid(NOBODY);
                    return Files.createFile(directory.resolve("theirs"));
                })
                .get();
        Path ours = Files.createFile(directory.resolve("ours"));
        pool.close(Duration.ofMinutes(1));

        assertThat(Files.readAttributes(theirs, "unix:uid,gid").values()).containsOnly((int) NOBODY);
        assertThat(Files.getAttribute(ours, "unix:uid")).isEqualTo(0);
    }
}

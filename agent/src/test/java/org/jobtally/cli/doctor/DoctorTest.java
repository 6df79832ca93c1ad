package org.jobtally.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jobtally.cli.doctor.Finding.Status;
import org.jobtally.kernel.events.KernelProbe;
import org.jobtally.kernel.events.Machine;
import org.jobtally.support.CpuList;
import org.jobtally.support.Json;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
    private static final Machine MACHINE =
            new Machine(CpuList.parse("0-255"), CpuList.parse("0-255"), CpuList.parse(""), 2048L << 30);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"17, true, true, OK, OK", "14, false, true, WARNING, OK", "9, false, false, FAILED, WARNING"})
    void judgesWhatTheKernelSends(int version, boolean events, boolean exact, Status forEvents, Status forCpuTime) {
        assertThat(KernelChecks.judge(new KernelProbe(version, events, exact), MACHINE))
                .extracting(Finding::status)
                .containsExactly(Status.OK, forEvents, forCpuTime);
    }

    @ParameterizedTest
    @CsvSource({"000001ffffffffff, OK", "0000000000081004, OK", "0000000000081000, WARNING", "0000000000001004, WARNING"
    })
    void judgesCapabilities(String mask, Status status) {
        assertThat(KernelChecks.capabilities(Long.parseLong(mask, 16)).status()).isEqualTo(status);
    }

    @Test
    void judgesCgroups() throws IOException {
        assertOnly(CgroupChecks.run(directory), Status.FAILED, "no hierarchy");
        Files.createDirectory(directory.resolve("memory"));
        assertOnly(CgroupChecks.run(directory), Status.WARNING, "no cpuset");
        Files.writeString(directory.resolve("cgroup.controllers"), "cpuset cpu\n");
        assertOnly(CgroupChecks.run(directory), Status.WARNING, "no memory");
        Files.writeString(directory.resolve("cgroup.controllers"), "cpuset cpu memory\n");
        assertOnly(CgroupChecks.run(directory), Status.OK, "v2");
    }

    @Test
    void judgesDirectories() throws IOException {
        Path file = Files.createFile(directory.resolve("file"));
        assertOnly(StorageChecks.stateDirectory(directory.resolve("not/yet")), Status.OK, "free");
        assertOnly(StorageChecks.stateDirectory(file.resolve("state")), Status.FAILED, "not a directory");
        assertOnly(List.of(StorageChecks.space("state", directory, 0)), Status.FAILED, "no record");
        assertOnly(StorageChecks.archive(file), Status.FAILED, "not a directory");
        Files.setAttribute(directory, "unix:mode", 0700);
        assertOnly(StorageChecks.archive(directory), Status.WARNING, "cannot enter");
        Files.setAttribute(directory, "unix:mode", 0777);
        assertOnly(StorageChecks.archive(directory), Status.WARNING, "each other's");
        Files.setAttribute(directory, "unix:mode", 01777);
        assertOnly(StorageChecks.archive(directory), Status.OK, "free");
    }

    @Test
    void namesAMissingPidfdAndMemoryPeak() throws IOException {
        assertOnly(List.of(KernelChecks.pidfds(false)), Status.WARNING, "this kernel has none");

        Files.writeString(directory.resolve("cgroup.controllers"), "cpuset memory\n");
        Path slice = Files.createDirectory(directory.resolve("system.slice"));
        Files.writeString(slice.resolve("memory.current"), "0\n");
        assertOnly(CgroupChecks.run(directory), Status.WARNING, "no memory.peak");
        Files.writeString(slice.resolve("memory.peak"), "0\n");
        assertOnly(CgroupChecks.run(directory), Status.OK, "v2");
    }

    @Test
    void tellsAnAbsentAgentFromAStalledAndADeadOne() throws IOException {
        Path socket = directory.resolve("agent.sock");
        assertOnly(AgentChecks.run(socket, true), Status.FAILED, "none is running");
        try (ServerSocketChannel stalled = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            stalled.bind(UnixDomainSocketAddress.of(socket));
            Config login = Config.parse("collect = false").with(SiteKeys.SOCKET, socket);
            Diagnosis diagnosis = new Doctor(Duration.ofSeconds(1)).examine(() -> login, null);

            assertThat(diagnosis.healthy()).isFalse();
            assertThat(diagnosis.findings()).extracting(Finding::check).containsExactly("config", "agent");
            assertOnly(diagnosis.findings().subList(1, 2), Status.FAILED, "no answer within 1 s");
        }
        assertOnly(AgentChecks.run(socket, true), Status.FAILED, "not running");
    }

    @Test
    void printsWithinEightyColumnsAndAsJson() {
        Diagnosis diagnosis = Diagnosis.of(List.of(
                Finding.ok("process events", "found"),
                Finding.failed(
                        "Epilog", "a name with \33[2J in it, in a message that is too long for one line", "fix it")));

        assertThat(diagnosis.text()).isEqualTo("""
                ok    process events  found
                FAIL  Epilog          a name with \\x1b[2J in it, in a message that is too long
                                      for one line
                                      Remedy: fix it

                Failed: 1. Warnings: 0.
                """);
        assertThat(new String(
                        Json.toLine(Diagnosis.of(List.of(Finding.warning("a", "b", "c")))), StandardCharsets.UTF_8))
                .isEqualTo("""
                        {"schema":1,"healthy":true,"findings":[{"check":"a","status":"warning","message":"b","remedy":"c"}]}
                        """);
    }

    private static void assertOnly(List<Finding> findings, Status status, String words) {
        assertThat(findings).singleElement().satisfies(finding -> {
            assertThat(finding.status()).isEqualTo(status);
            assertThat(finding.message()).contains(words);
        });
    }
}

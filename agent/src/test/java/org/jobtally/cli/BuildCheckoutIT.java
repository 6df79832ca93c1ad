package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The first start as root with no JDK, where {@code apt-get} is a stand-in that notes its calls. */
class BuildCheckoutIT {
    @TempDir
    Path bin;

    @BeforeEach
    void standIns() throws IOException {
        program("id", "echo 0");
        program("javac", "exit 127");
        program("apt-cache", "echo found");
        program("apt-get", "echo \"$@\" >>" + bin.resolve("calls"));
    }

    @Test
    void withNoTerminalNothingIsInstalledAndTheWayToAllowItIsNamed() {
        Shell.Result result = bash("setsid -w \"$0\"");

        assertThat(bin.resolve("calls")).doesNotExist();
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains("openjdk-17-jdk-headless", "maven", "JOBTALLY_INSTALL_JDK=yes");
    }

    @Test
    void theVariableAllowsIt() {
        bash("JOBTALLY_INSTALL_JDK=yes setsid -w \"$0\"");

        assertThat(bin.resolve("calls")).content().contains("install", "openjdk-17-jdk-headless maven");
    }

    @ParameterizedTest
    @CsvSource({"y, true", "Yes, true", "n, false", "'', false"})
    void onATerminalItAsks(String answer, boolean installs) {
        Needs.programs("script");

        Shell.Result result = bash("echo " + answer + " | script -qc \"'$0' </dev/null\" /dev/null");

        assertThat(result.out()).contains("openjdk-17-jdk-headless", "[y/N]");
        assertThat(Files.exists(bin.resolve("calls"))).isEqualTo(installs);
    }

    private Shell.Result bash(String script) {
        Path build = Checkout.ROOT.resolve("packaging/build-checkout");
        return Shell.run("env", "-i", "PATH=" + bin + ":/usr/bin:/bin", "bash", "-c", script, build);
    }

    private void program(String name, String body) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve(name), "#!/bin/sh\n" + body + "\n"),
                PosixFilePermissions.fromString("rwxr-xr-x"));
    }
}

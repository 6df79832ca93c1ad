package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.jobtally.model.Fact;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.StateLayout;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The weekly script, with the real launcher and a stand-in for sendmail. */
class DigestIT {
    private static final long WEEK_SECONDS = 7 * 86_400;

    @TempDir
    Path directory;

    @Test
    void eachGetsTheirOwnGroupsAdvisedFromAllRunsAndNamesStayText() throws IOException {
        store(SampleJob.job("1").runs("python", 1, 5 * Sizes.GIB, 3600, 1).ownedBy(0, "root"));
        for (int id = 2; id < 14; id++) {
            store(SampleJob.python("" + id).startsAfter(WEEK_SECONDS).ownedBy(0, "root"));
            store(SampleJob.python("1" + id + "0")
                    .startsAfter(WEEK_SECONDS)
                    .with(Fact.NAME, "<script>")
                    .with(Fact.ACCOUNT, "chemistry")
                    .ownedBy(61_002, "-oQ/tmp $(id)\nBcc: x"));
        }
        Path mail = directory.resolve("mail");
        ProcessBuilder script = new ProcessBuilder(
                Checkout.ROOT.resolve("deploy/digest/mail-digest").toString());
        script.environment()
                .putAll(Map.of(
                        "JOBTALLY",
                                program("jobtally", "exec '" + Checkout.LAUNCHER + "' \"$@\" --state-dir " + directory),
                        "SENDMAIL", program("sendmail", "{ echo \"mail $*\"; cat; } >>" + mail),
                        "SINCE", "2026-01-10",
                        "THRESHOLD_GIB_HOURS", "80",
                        "MAIL_DOMAIN", "@example.org",
                        "ACCOUNTS", "chemistry=head@example.org"));
        Shell.run(script, Shell.TIMEOUT).ok();

        String[] mails = Files.readString(mail).split("(?m)^mail ", -1);
        assertThat(mails).hasSize(3);
        assertThat(mails[1]).startsWith("-i -- root@example.org\nTo: root@example.org\n");
        assertThat(body(mails[1])).contains("12 jobs since", "train: 13 runs").doesNotContain("script");
        assertThat(mails[2]).startsWith("-i -- head@example.org\n").doesNotContain("Bcc");
        assertThat(body(mails[2])).contains("&lt;script&gt;: 12 runs", "--mem=").doesNotContain("<script>", "train");
    }

    private static String body(String mail) {
        return new String(Base64.getMimeDecoder().decode(mail.split("\n\n", 2)[1]), StandardCharsets.UTF_8);
    }

    private String program(String name, String line) throws IOException {
        return Files.setAttribute(Files.writeString(directory.resolve(name), "#!/bin/sh\n" + line), "unix:mode", 0755)
                .toString();
    }

    private void store(SampleJob job) throws IOException {
        RecordDirectory records = new StateLayout(directory).records();
        String name = RecordNames.stem(job.record()) + RecordNames.RECORD;
        Files.createDirectories(records.bucket(name));
        Files.write(records.path(name), Json.toLine(job.record()));
    }
}

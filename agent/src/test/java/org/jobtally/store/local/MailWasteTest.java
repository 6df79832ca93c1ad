package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Json;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example site hook, with a stand-in for sendmail. */
class MailWasteTest {
    private static final String HUNDRED_GIB_HOURS = "3.8654705664E14";

    @TempDir
    Path directory;

    private Path mail;
    private NodeRecord record = Samples.record("4211", "n1", 0);

    @BeforeEach
    void installSendmail() throws IOException {
        mail = directory.resolve("mail");
        Path sendmail = Files.writeString(directory.resolve("sendmail"), "#!/bin/sh\n{ echo \"$@\"; cat; } >>" + mail);
        Files.setAttribute(sendmail, "unix:mode", 0755);
    }

    @Test
    void theOwnerGetsOneMailADay() throws IOException {
        hook(HUNDRED_GIB_HOURS);
        hook(HUNDRED_GIB_HOURS);
        assertThat(Files.readString(mail))
                .startsWith("-i -- root@example.org\nTo: root@example.org\n")
                .containsOnlyOnce("Subject: Job 4211 left 100 GiB-hours of memory unused\n")
                .contains("\n\nthe summary\n");
    }

    @Test
    void littleOrUnknownWasteAndAWholeNodeGetNone() throws IOException {
        hook("3.0E14");
        hook("");
        record = record.withDetails(record.details().with(Fact.WHOLE_NODE, true));
        hook(HUNDRED_GIB_HOURS);
        assertThat(mail).doesNotExist();
    }

    private void hook(String wastedByteSeconds) throws IOException {
        ProcessBuilder hook = new ProcessBuilder(
                        Checkout.ROOT.resolve("deploy/hooks/mail-waste").toString())
                .redirectInput(Files.writeString(directory.resolve("summary"), "the summary\n")
                        .toFile());
        hook.environment()
                .putAll(Map.of(
                        "SENDMAIL",
                        directory.resolve("sendmail").toString(),
                        "SENT_DIR",
                        directory.resolve("sent").toString(),
                        "MAIL_DOMAIN",
                        "@example.org",
                        "JOBTALLY_JOB_ID",
                        "4211",
                        "JOBTALLY_UID",
                        "0",
                        "JOBTALLY_USER",
                        "someone-else",
                        "JOBTALLY_RECORD",
                        Files.write(directory.resolve("record"), Json.toLine(record))
                                .toString(),
                        "JOBTALLY_WASTED_BYTE_SECONDS",
                        wastedByteSeconds));
        Shell.run(hook, Shell.TIMEOUT).ok();
    }
}

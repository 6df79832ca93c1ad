package org.jobtally.store.archive;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.store.local.RecordNames;
import org.jobtally.testing.SampleJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;

class ArchivePrunerTest {
    @Test
    void anIndexWithAnImpossibleTimeStopsNoOtherDirectorysPruning() throws IOException {
        // Unlike ext4, tmpfs keeps any time that it is given.
        Path root = Files.createTempDirectory(Path.of("/dev/shm"), "archive");
        try {
            String name = RecordNames.stem(SampleJob.python("1").record()) + RecordNames.RECORD;
            List<Path> expired = new ArrayList<>();
            for (String suffix : List.of("", ".a")) {
                Path user = root.resolve(OwnerAccess.SELF + suffix);
                Path bucket = Files.createDirectories(user.resolve("0"));
                Files.createFile(bucket.resolve("notes"));
                expired.add(bucket.resolve(name));
                Shell.run("touch", "-d", "@1", bucket.resolve(name)).ok();
                Shell.run("touch", "-d", "@-99999999999999999", user.resolve("0.index"))
                        .ok();
            }

            new ArchivePruner(new ArchiveSettings(root, root, null, Duration.ZERO, false, null), Instant::now)
                    .pruneIfFirstToday();

            assertThat(expired).noneMatch(Files::exists);
        } finally {
            Shell.run("rm", "-r", root).ok();
        }
    }
}

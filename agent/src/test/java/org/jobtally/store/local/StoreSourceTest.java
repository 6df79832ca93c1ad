package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.Viewer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreSourceTest {
    @TempDir
    Path state;

    @Test
    void idsOfEveryFormResolve() throws IOException {
        store(Samples.task(job("100"), "100", 4));
        store(Samples.task(job("2103"), "100", 3));
        store(Samples.record("104", "n1", 1001));
        store(Samples.record("104", "n2", 1001));
        store(job("1040"));
        store(job("3000").withDetails(JobDetails.of("slurm").with(Fact.SLUID, "s5K1KKYAYG5D00")));
        store(job("201")
                .withDetails(JobDetails.of("slurm").with(Fact.HET_JOB_ID, "200").with(Fact.HET_JOB_OFFSET, 1)));
        store(job("77.pbs-server"));
        store(job("fAbCdEf"));

        assertThat(find("100").ids()).containsExactly("100", "2103");
        assertThat(find("100_3").ids()).containsExactly("2103");
        assertThat(find("100_4").ids()).containsExactly("100");
        assertThat(find("2103").ids()).containsExactly("2103");
        assertThat(find("104").ids()).containsExactly("104", "104");
        assertThat(find("104.0").ids()).containsExactly("104", "104");
        assertThat(find("200+1").ids()).containsExactly("201");
        assertThat(find("s5K1KKYAYG5D00.0").ids()).containsExactly("3000");
        assertThat(find("77").ids()).containsExactly("77.pbs-server");
        assertThat(find("fAbCdEf").ids()).containsExactly("fAbCdEf");
        assertThat(find("10").ids()).isEmpty();
    }

    @Test
    void aUserGetsOnlyTheirOwnRecordsAndRows() throws IOException {
        StoreSource source = new StoreSource(state);
        NodeRecord record = store(job("5")).record();
        Viewer other = new Viewer(1002, false);
        List<ProcessRow> rows = new ArrayList<>();

        source.processes(record, other, rows::add);
        assertThat(rows).isEmpty();
        assertThat(Found.in(source, "5", other).records).isEmpty();
        assertThat(Found.in(source, "5", new Viewer(1001, false)).only()).isEqualTo(record);
        assertThat(Found.rows(source, record)).hasSize(3);
    }

    @Test
    void damagedNewerAndCopiedRecordsAreNamedAndTheRestIsRead() throws IOException {
        Path sound = Objects.requireNonNull(store(job("5")).file());
        Files.copy(sound, sound.resolveSibling("5,hpc,n2,1.json"));
        Files.writeString(sound.resolveSibling("5,hpc,n3,1.json"), "{\"format\": 1, \"clu");
        Files.writeString(sound.resolveSibling("5,hpc,n4,1.json"), "{\"format\": 2}");

        Found found = find("5");
        assertThat(found.records).hasSize(1);
        assertThat(found.problems)
                .hasSize(3)
                .anyMatch(line -> line.contains("n2,1.json") && line.contains("does not fit"))
                .anyMatch(line -> line.contains("n3,1.json") && line.contains("not valid JSON"))
                .anyMatch(line -> line.contains("n4,1.json") && line.contains("format 2 needs a newer jobtally"));
    }

    @Test
    void rowsThatExpiredAreNotShownAsNone() throws IOException {
        StoredJob job = store(job("5"));
        Files.delete(Objects.requireNonNull(job.rowsFile()));
        assertThatThrownBy(() -> Found.rows(new StoreSource(state), job.record()))
                .hasMessageContaining("are not kept");
    }

    private static NodeRecord job(String id) {
        return Samples.record(id, "n1", 1001);
    }

    private StoredJob store(NodeRecord record) throws IOException {
        return Samples.store(state, record, 3);
    }

    private Found find(String id) throws IOException {
        return Found.in(new StoreSource(state), id);
    }
}

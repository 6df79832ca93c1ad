package org.jobtally.scheduler.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutTest {
    private static @Nullable JobPlace place(String entry, String path) {
        String[] names = path.split("/", -1);
        for (Layout layout : Layout.parse(List.of(entry))) {
            Map<String, String> fields = new HashMap<>();
            int fitting = 0;
            for (int level = 0; level < names.length && layout.depth() == names.length; level++) {
                Map<String, String> found = layout.match(level, names[level]);
                if (found != null) {
                    fields.putAll(found);
                    fitting++;
                }
            }
            if (fitting == names.length) {
                return JobPlace.of(layout, path, fields);
            }
        }
        return null;
    }

    @ParameterizedTest
    @CsvSource({
        "slurm, slurm/uid_1001/job_7, 7, true, 1001",
        "slurm, slurm_node-1/uid_4294967294/job_7, 7, true, 4294967294",
        "slurm, system.slice/slurmstepd.scope/job_7, 7, true,",
        "slurm, system.slice/n_1_slurmstepd.scope/job_7, 7, true,",
        "slurm, system.slice/slurmstepd.scope/s5K1KKYAYG5D00, s5K1KKYAYG5D00, false,",
        "OpenPBS, pbs_jobs.service/jobid/12.head, 12.head, true,",
        "openpbs, pbs_jobs.service/jobid/12[3].head, 12[3].head, true,",
        "ocs, ocs8012-jobs.slice/ocs8012.45.scope, 45, true,",
        "ocs, ocs8012.slice/ocs8012-jobs.slice/ocs8012.45.6.scope, 45_6, true,",
        "flux: app.slice/*shell-{n}-{job}.service, app.slice/imp-shell-0-f2Xb9.service, f2Xb9, true,",
        "mine:u{uid}/{job}, u5/abc, abc, true, 5"
    })
    void readsAJobFromItsPath(String entry, String path, String name, boolean namedById, @Nullable Long uid) {
        assertThat(place(entry, path))
                .extracting(JobPlace::name, JobPlace::namedById, JobPlace::uid)
                .containsExactly(name, namedById, uid);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "slurm/uid_x/job_7",
                "slurm/uid_1/job_",
                "slurm/uid_1/job_7x",
                "system.slice/slurmstepd.scope/system",
                "system.slice/sshd.service/job_7"
            })
    void leavesOtherPathsAlone(String path) {
        assertThat(place("slurm", path)).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "lsf, is not a layout",
        "run:{job}, is not a layout",
        "x:jobs, has no {job}",
        "x:/jobs/{job}, must be relative",
        "x:../{job}, must be relative",
        "x:{jobid}, repeated or unknown",
        "x:{job}/{job}, repeated or unknown",
        "x:{job, repeated or unknown",
        "x:*a*a*a*{job}, at most 4",
        "x:a/a/a/a/a/a/a/a/{job}, at most 8"
    })
    void namesWhatIsWrongWithAPattern(String entry, String cause) {
        assertThatThrownBy(() -> Layout.parse(List.of(entry)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }
}

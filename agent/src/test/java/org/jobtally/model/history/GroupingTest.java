package org.jobtally.model.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.jobtally.support.config.Config;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GroupingTest {
    @ParameterizedTest
    @CsvSource({
        "3f2b8c1e-77aa-4c0d-9b1f-0a1b2c3d4e5f, rule_bwa_mem_wildcards_A_1, , bwa_mem",
        "3f2b8c1e-77aa-4c0d-9b1f-0a1b2c3d4e5f, rule_step_2, , step_2",
        "rna_3f2b8c1e-77aa-4c0d-9b1f-0a1b2c3d4e5f, , , ",
        "snakejob.sort_1.7.sh, , , sort_1",
        "nf-NFCORE_MAG_MAG_FASTQC_RAW_(ERR260271_(a)), , , NFCORE_MAG_MAG_FASTQC_RAW",
        "nf-MULTIQC, , , MULTIQC",
        "cromwell_0a1b2c3d_HaplotypeCaller, , , HaplotypeCaller",
        "align_S01, for Anna, , align",
        "align_sample_7, , , align_sample",
        "SRR1234567.trim, , , trim",
        "call-chrX-rep2, , , call",
        "sim007, , 100, sim",
        "backup-2026-01-31.sh, , , backup.sh",
        "step_2, , , step_2",
        "step01, , , step01",
        "bowtie2, , , bowtie2",
        "train_resnet152, , , train_resnet152",
        "md_300K, , , md_300K",
        "SRR1234567, , , SRR1234567",
        "python_3, , , python_3",
        "wrap, , 100, array 100",
        "wrap, , , ",
        "bash, , , ",
        ", , , "
    })
    void findsWhatRecurs(String name, String comment, String array, String expected) {
        Grouping.Group group = Grouping.BUILT_IN.of(name, comment, array);
        assertThat(group == null ? null : group.name()).isEqualTo(expected);
    }

    @Test
    void aSitesPatternsComeFirst() {
        Grouping site = Config.parse("group_patterns = ['(cryo)sparc_.*', 'tool=(\\w+)', '(size_\\d+)']")
                .get(Grouping.KEY);
        assertThat(site.of("cryosparc_P3_J17", null, null).name()).isEqualTo("cryo");
        assertThat(site.of("wrap", "tool=blast", null).name()).isEqualTo("blast");
        assertThat(site.of("size_64", null, null).name()).isEqualTo("size_64");
        assertThatThrownBy(() -> Config.parse("group_patterns = ['a.*']").get(Grouping.KEY))
                .hasMessageContaining("needs parentheses");
    }
}

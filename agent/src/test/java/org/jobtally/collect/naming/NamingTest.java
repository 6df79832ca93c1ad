package org.jobtally.collect.naming;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.Mount;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamingTest {
    @ParameterizedTest
    @CsvSource({
        "python3.11, python",
        "python3, python",
        "python3.13t, python",
        "platform-python3.6, python",
        "perl5.36.0, perl",
        "x86_64-linux-gnu-gcc-12, gcc",
        "x86_64-conda-linux-gnu-g++, g++",
        "dash, sh",
        "mawk, awk",
        "bzip2, bzip2",
        "sha256sum, sha256sum",
        "cc1, cc1",
        "bowtie2, bowtie2"
    })
    void versionsFoldButDigitsInOtherNamesStay(String name, String command) {
        assertThat(CommandRules.BUILT_IN.ofExecutable(name)).isEqualTo(command);
    }

    @Test
    void aMultiCallExecutableLeavesItToTheProcessName() {
        assertThat(CommandRules.BUILT_IN.ofExecutable("busybox")).isNull();
        assertThat(CommandRules.BUILT_IN.ofExecutable("ld-linux-x86-64.so.2")).isNull();
    }

    @Test
    void aSitesRuleComesFirstAndABadOneIsExplained() {
        assertThat(new CommandRules(List.of(CommandRules.Rule.parse("python3\\.6 = old")), new Subcommands(List.of()))
                        .ofName("python3.6"))
                .isEqualTo("old");
        assertThatThrownBy(() -> CommandRules.Rule.parse("vasp")).hasMessageContaining("vasp_.*=vasp");
        assertThatThrownBy(() -> CommandRules.Rule.parse("(=x")).hasMessageContaining("bad pattern");
    }

    @ParameterizedTest
    @CsvSource({
        "python -u /home/u/train.py --token secret, train.py",
        "python -W ignore -m torch.distributed.run x, torch.distributed.run",
        "bash -euo pipefail job.sh, job.sh",
        "java -Xmx4g -cp a.jar org.Main secret, Main",
        "java -jar /opt/picard.jar, picard.jar",
        "R --no-echo --file=fit.R --args x, fit.R",
        "python .snakemake/scripts/tmpa_3k9x0z.align.py, align.py",
        "python tmpa_3k9x0z.py, tmpa_3k9x0z.py",
        "python -c secret,",
        "python -uc secret,",
        "python - secret,",
        "bash -lc secret,",
        "bash -s secret,",
        "perl -ne secret,",
        "node --token secret app.js,",
        "node --eval=1 secret,",
        "curl secret,",
        "bash /var/spool/job1/slurm_script,"
    })
    void onlyAScriptsNameIsEverTakenFromTheArguments(String line, String script) {
        List<String> arguments = List.of(line.split(" "));
        assertThat(Scripts.find(arguments.get(0), arguments)).isEqualTo(script);
    }

    @ParameterizedTest
    @CsvSource({
        "samtools sort in.bam, samtools, sort",
        "gmx_mpi pdb2gmx -f x, gmx_mpi, pdb2gmx",
        "python3 /opt/bin/conda run secret, python, conda run",
        "java -Xmx4g -jar /opt/picard.jar MarkDuplicates I=x, java, picard.jar MarkDuplicates",
        "samtools, samtools,",
        "samtools --token secret, samtools,",
        "git https://user:secret@host, git,",
        "rclone hunter22, rclone,",
        "rclone aVeryLongTokenOfNothingButLettersAtAll, rclone,",
        "mysql secret, mysql,",
        "python3 login.py secret, python, login.py",
        "ld-linux-x86-64.so.2 --library-path /opt/lib --inhibit-cache /opt/vasp secret, vasp,",
        "ld-2.28.so --argv0 x /usr/bin/python3.11 train.py, python, train.py",
        "ld-musl-x86_64.so.1 ./samtools view, samtools, view",
        "ld-linux-x86-64.so.2 --new secret prog,,",
        "ld-linux-x86-64.so.2 --preload,,",
        "ld.gold secret, ld.gold,"
    })
    void aSubcommandOrALoadedProgramIsKeptAndNoOtherArgument(String line, String command, String script) {
        List<String> arguments = List.of(line.split(" "));

        assertThat(Invocation.of(CommandRules.BUILT_IN, arguments.get(0), () -> arguments))
                .extracting(Invocation::command, Invocation::script)
                .containsExactly(command, script);
    }

    @Test
    void aBadPatternOfToolsIsNamed() {
        assertThatThrownBy(() -> new Subcommands(List.of("bwa", "gmx("))).hasMessageContaining("'gmx('");
    }

    @ParameterizedTest
    @CsvSource({
        ".command.sh, nf-RNASEQ_STAR_ALIGN_(sample_1),, RNASEQ_STAR_ALIGN",
        "wrapper.py, 5f0c, rule_bwa_mem_wildcards_A, bwa_mem",
        "plot.py, nf-PLOT,, plot.py",
        ".command.sh, pipeline,, .command.sh",
        ".command.sh,,, .command.sh"
    })
    void aWorkflowsRuleStandsForTheScriptThatEveryRuleHas(String script, String job, String comment, String shown) {
        assertThat(new WorkflowRule().inPlaceOf(script, job, comment)).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({"/bin/sh, 0x21", "/usr/bin/perl, 0x11032c", "/usrlocal/sh, 0x21", "/opt/sh,"})
    void aFilesDeviceIsThatOfItsNearestMount(Path file, Long device) {
        MountDevices mounts = new MountDevices(Mount.parseAll("""
                1 1 0:2 / / rw - rootfs rootfs rw
                25 1 0:33 /@ / rw - btrfs /dev/vda2 rw
                26 25 259:300 / /usr rw - ext4 /dev/nvme0n1p3 rw
                27 25 broken / /opt rw
                """));

        assertThat(mounts.deviceOf(file)).isEqualTo(device);
    }
}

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
        assertThat(new CommandRules(List.of(CommandRules.Rule.parse("python3\\.6 = old"))).ofName("python3.6"))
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

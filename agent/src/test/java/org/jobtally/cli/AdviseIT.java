package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code advise --from}, and the programs that read what it writes. */
class AdviseIT {
    @TempDir
    Path directory;

    /** Three runs of each {@code name,comment}: an hour of eight, 1000M of 16G, and 2 CPUs of 8. */
    private Shell.Result advise(Stream<String> jobs, Object... options) throws IOException {
        Stream<String> rows = jobs.flatMap(job ->
                Stream.of(1, 2, 3).map(day -> job + ",2026-01-0" + day + ",3600,28800,17179869184,1048576000,8,2"));
        String header = "name,comment,start,elapsed_seconds,time_limit_seconds,memory_requested_bytes,"
                + "memory_peak_bytes,cpus_per_task,cpus_per_task_needed";
        Path file = Files.write(
                directory.resolve("jobs.csv"),
                Stream.concat(Stream.of(header), rows).toList());
        return Shell.run(Stream.concat(Stream.of(Checkout.LAUNCHER, "advise", "--from", file), Stream.of(options))
                .toArray());
    }

    @Test
    void jsonHasTheNamedGroupsAndTheBacktest() throws IOException {
        JsonNode json = new ObjectMapper()
                .readTree(advise(Stream.of("align_1,", "align_2,", "sort,"), "al*", "--backtest", "--format=json")
                        .ok()
                        .out());
        assertThat(json.get("groups")).hasSize(1);
        assertThat(json.at("/groups/0").toString())
                .contains(
                        "\"group\":\"align\"", "\"runs\":6", "\"mem\":\"1150M\"", "\"time\":\"01:40:00\"", "\"cpus\":2")
                .contains("[\"--mem=1150M\",\"--time=01:40:00\",\"--cpus-per-task=2\"]");
        assertThat(json.at("/backtest/runs").asInt()).isEqualTo(6);
    }

    @Test
    void aScriptGetsTheLinesThatItShouldChange() throws IOException {
        String text = """
                #!/bin/sh

                #SBATCH -c2 -J "my align 7" --mem 16G # was --mem=1200M
                ##SBATCH -J off
                #SBATCH --time=2:00:00
                bwa
                #SBATCH --mem=1200M
                """.replace("\n", "\r\n");
        Path script = Files.writeString(directory.resolve("job.sh"), text);
        assertThat(advise(Stream.of("my align 1,", "off,"), "--script", script)
                        .ok()
                        .out()
                        .lines())
                .allMatch(line -> line.startsWith("#"))
                .filteredOn(line -> line.startsWith("#SBATCH"))
                .containsExactly("#SBATCH --mem=1200M");
        assertThat(script).hasContent(text);
        assertThat(advise(Stream.of("off,"), "--script", script).err()).contains("no earlier run of my align");
    }

    @Test
    @Tag("servers")
    void groovyReadsEachProcessAndNamesStayText() throws IOException {
        Needs.programs("groovy");
        String hostile = "x'}\\u000a${System.exit(3)}*/\n\u00e9(";
        Path config = Files.writeString(
                directory.resolve("sizes.config"),
                advise(Stream.of("nf-MAG_FASTQC_RAW_(S1),", "\"nf-" + hostile + "\",", "align,"), "--format=nextflow")
                        .ok()
                        .out());
        Path name = Files.writeString(directory.resolve("name"), hostile);
        // As Nextflow does it: a label is a selector, and a closure is called for each attempt.
        String reader = """
                import org.codehaus.groovy.ast.builder.AstBuilder
                import org.codehaus.groovy.control.CompilePhase
                Integer.metaClass.getMB = { -> delegate }
                Integer.metaClass.getMin = { -> delegate }
                def text = new File(args[0]).getText('UTF-8')
                def blocks = new AstBuilder().buildFromString(CompilePhase.CONVERSION, text)[0].statements[0]
                assert blocks.expression.arguments[0].code.statements*.statementLabel == ['withName'] * 2
                def names = ['MAG:FASTQC_RAW', 'MAG:FASTQC_RAW2', new File(args[1]).getText('UTF-8')]
                def script = new GroovyShell(new Binding(task: [attempt: 2], process: { it() })).parse(text)
                script.metaClass.methodMissing = { String selector, body ->
                    body[0]()
                    println([names.findIndexValues { it ==~ selector }, script.memory(), script.time(), script.cpus])
                }
                script.run()
                """;
        assertThat(Shell.run(
                                "env",
                                "JAVA_HOME=" + System.getProperty("java.home"),
                                "groovy",
                                "-e",
                                reader,
                                config,
                                name)
                        .ok()
                        .out()
                        .lines())
                .containsExactly("[[0], 2400, 210, 2]", "[[2], 2400, 210, 2]");
    }

    @Test
    @Tag("servers")
    void snakemake7TakesTheProfile() throws IOException {
        Needs.programs("snakemake");
        Path profile = Files.createDirectory(directory.resolve("profile"));
        Files.writeString(
                profile.resolve("config.yaml"),
                advise(Stream.of("snakejob.align.7.sh,", "snakejob.a: [b.8.sh,"), "--format=snakemake")
                        .ok()
                        .out());
        Path rules = Files.writeString(
                directory.resolve("Snakefile"),
                "rule align:\n  threads: 8\n  resources: mem_mb=16384\n  shell: 'true'\n");
        assertThat(Shell.run("snakemake", "-n", "-c8", "-d", directory, "-s", rules, "--profile", profile)
                        .ok()
                        .out())
                .contains("threads: 2", "mem_mb=1200", "runtime=105");
    }

    @Test
    void laterSnakemakeGetsMoreOnEachRetry() throws IOException {
        Stream<String> jobs =
                Stream.of("x,rule_no_wildcards_A", "x,rule_?print(1)", "x,rule___definitions__", "other,");
        assertThat(advise(jobs, "--format=snakemake")
                        .ok()
                        .out()
                        .lines()
                        .filter(line -> !line.strip().startsWith("#")))
                .containsExactly(
                        "set-resources:",
                        "  \"no\":",
                        "    mem_mb: 1200 * attempt",
                        "    runtime: 105 * attempt",
                        "set-threads:",
                        "  \"no\": 2");
    }
}

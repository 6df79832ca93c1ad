package org.jobtally.collect.naming;

import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The tools whose first argument is a subcommand. Other arguments may hold secrets, so only a plain word counts. */
public final class Subcommands {
    public static final List<String> TOOLS = List.of(
            "samtools|bcftools|bedtools|bamtools|sambamba|seqkit|seqtk|bwa|bwa-mem2.*|pbmm2|vg|delly",
            "salmon|kallisto|diamond|mmseqs|foldseek|jellyfish|meryl|mash|sourmash|macs[23]|qiime",
            "cellranger|spaceranger|dorado|modkit|medaka|pairtools|cooler|gatk|(gatk|picard|fgbio).*[.]jar",
            "gmx(_.+)?|plumed",
            "apptainer|singularity|podman|conda|mamba|micromamba|pixi|uv|pip3?|spack|git|rclone|cargo");

    /** As {@code sort}, {@code merge-bam}, {@code pdb2gmx} and {@code HaplotypeCaller}. */
    private static final Pattern WORD = Pattern.compile("[A-Za-z]+([-_2][A-Za-z]+){0,3}");

    private static final int MAX_LENGTH = 32;

    private final Pattern tools;

    /** Each pattern is for the whole name of a command or a script. */
    public Subcommands(List<String> patterns) {
        try {
            tools = Pattern.compile(patterns.stream()
                    .map(text -> "(?:" + Pattern.compile(text) + ")")
                    .collect(Collectors.joining("|")));
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("'" + e.getPattern() + "' is a bad pattern: " + e.getDescription(), e);
        }
    }

    boolean lists(String tool) {
        return tools.matcher(tool).matches();
    }

    /** The subcommand of the tool that stands at that place in the arguments. */
    @Nullable
    String after(String tool, List<String> arguments, int at) {
        String word = at >= 0 && at + 1 < arguments.size() ? arguments.get(at + 1) : "";
        return word.length() <= MAX_LENGTH && WORD.matcher(word).matches() && lists(tool) ? word : null;
    }
}

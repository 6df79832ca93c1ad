package org.jobtally.collect.naming;

import java.util.List;

/** What an srun's arguments say of its step. They may hold secrets, so nothing of them is kept. */
public final class SrunOptions {
    private SrunOptions() {}

    /** It errs toward true: the program's own options count if its name could be the value of one of srun's. */
    public static boolean askForMemory(List<String> arguments) {
        boolean mayBeValue = false;
        for (String argument : arguments.stream().skip(1).toList()) {
            if (argument.equals("--mem") || argument.startsWith("--mem=") || argument.startsWith("--mem-per-")) {
                return true;
            }
            if (!argument.startsWith("-") && !mayBeValue) {
                return false;
            }
            mayBeValue = argument.startsWith("-") && !argument.contains("=");
        }
        return false;
    }
}

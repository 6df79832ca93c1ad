package org.jobtally.cli;

import java.util.List;
import org.jobtally.support.Log;
import org.jobtally.support.SafeText;
import org.jobtally.support.config.ConfigException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.IExecutionExceptionHandler;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns whatever stops a command into one line on stderr and an exit code; only a bug adds its stack trace. */
final class Failures implements IParameterExceptionHandler, IExecutionExceptionHandler {
    @Override
    public int handleParseException(ParameterException e, String[] args) {
        return fail(explain(e), 2);
    }

    @Override
    public int handleExecutionException(Exception e, CommandLine command, ParseResult parsed) {
        return exitCode(command.getCommandName(), e);
    }

    static int exitCode(String command, Exception e) {
        if (e instanceof CommandFailure failure) {
            return fail(e.getMessage(), failure.exitCode());
        }
        if (e instanceof ConfigException) {
            return fail(e.getMessage(), 2);
        }
        Log.error(command + " failed", e);
        return 1;
    }

    private static String explain(ParameterException e) {
        CommandSpec command = e.getCommandLine().getCommandSpec();
        String help = "see '" + command.qualifiedName() + " --help'";
        if (e instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String stray = command.parent() == null ? "unknown command" : "unexpected argument";
            List<String> near = unmatched.getSuggestions();
            return (unmatched.isUnknownOption() ? "unknown option" : stray) + " '"
                    + unmatched.getUnmatched().get(0) + "'; "
                    + (near.isEmpty() ? help : "did you mean '" + near.get(0) + "'?");
        }
        return e.getMessage() + "; " + help;
    }

    private static int fail(@Nullable String message, int exitCode) {
        Log.flush();
        System.err.println("jobtally: " + SafeText.forTerminal(String.valueOf(message)));
        return exitCode;
    }
}

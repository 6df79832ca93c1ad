package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's notation for nodes: {@code n[01-03,7],rack[1-2]gpu[0-1]}. */
public final class HostList {
    static final int MAX_NODES = 100_000;

    private static final int MAX_NAME_LENGTH = 64;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    private HostList() {}

    /** Empty for text that is no host list or passes a bound: it may be the job owner's claim. */
    public static List<String> expand(String text) {
        List<String> nodes = new ArrayList<>();
        List<String> names = List.of("");
        int at = 0;
        while (at <= text.length()) {
            if (at == text.length() || text.charAt(at) == ',') {
                if (names.get(0).isEmpty()) {
                    return List.of();
                }
                nodes.addAll(names);
                names = List.of("");
                at++;
                continue;
            }
            int end = text.charAt(at) == '[' ? text.indexOf(']', at) + 1 : literalEnd(text, at);
            if (end <= at) {
                return List.of();
            }
            names = product(
                    names,
                    text.charAt(at) == '['
                            ? numbers(text.substring(at + 1, end - 1))
                            : List.of(text.substring(at, end)),
                    MAX_NODES - nodes.size());
            if (names.isEmpty()) {
                return List.of();
            }
            at = end;
        }
        return nodes;
    }

    private static int literalEnd(String text, int from) {
        int end = from;
        while (end < text.length() && "[],".indexOf(text.charAt(end)) < 0) {
            end++;
        }
        return end;
    }

    private static List<String> product(List<String> heads, List<String> tails, int room) {
        if ((long) heads.size() * tails.size() > room) {
            return List.of();
        }
        List<String> names = new ArrayList<>();
        for (String head : heads) {
            for (String tail : tails) {
                if (head.length() + tail.length() > MAX_NAME_LENGTH) {
                    return List.of();
                }
                names.add(head + tail);
            }
        }
        return names;
    }

    private static List<String> numbers(String ranges) {
        List<String> numbers = new ArrayList<>();
        for (String part : ranges.split(",", -1)) {
            Matcher range = RANGE.matcher(part);
            if (!range.matches()) {
                return List.of();
            }
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (last < first || last - first >= MAX_NODES - numbers.size()) {
                return List.of();
            }
            for (int number = first; number <= last; number++) {
                String digits = Integer.toString(number);
                numbers.add("0".repeat(Math.max(0, range.group(1).length() - digits.length())) + digits);
            }
        }
        return numbers;
    }
}

package org.jobtally.model;

/** How two values of a figure become one: of two nodes, of two stretches on one node, and around an agent's restart. */
public enum MergeRule {
    /** A counter that the kernel or the ledger keeps through a restart. */
    SUM("sum", Operator.ADD, Operator.ADD, Operator.MAX),
    /** A counter that a sensor begins at nothing whenever the agent starts. */
    SUM_OF_INCREMENTS("sum", Operator.ADD, Operator.ADD, Operator.ADD),
    /** A level, such as a peak or a request: nodes hold theirs together, stretches of time do not. */
    SUM_OF_PEAKS("sum", Operator.ADD, Operator.MAX, Operator.MAX),
    /** A duration. Nodes are taken to run at the same time. */
    LONGEST_NODE("largest", Operator.MAX, Operator.ADD, Operator.MAX),
    LARGEST("largest", Operator.MAX, Operator.MAX, Operator.MAX),
    /** For a flag: true if it is true of all. */
    SMALLEST("smallest", Operator.MIN, Operator.MIN, Operator.MIN),
    /** Whoever merges works it out again from the other figures. */
    DERIVED("derived", Operator.MAX, Operator.MAX, Operator.MAX);

    enum Operator {
        ADD,
        MAX,
        MIN;

        <T> T apply(Unit<T> unit, T one, T other) {
            if (one instanceof Double a && other instanceof Double b) {
                return unit.type().cast(this == ADD ? a + b : this == MAX ? Math.max(a, b) : Math.min(a, b));
            }
            long a = unit.toBits(one);
            long b = unit.toBits(other);
            return unit.fromBits(this == ADD ? a + b : this == MAX ? Math.max(a, b) : Math.min(a, b));
        }
    }

    /** What the manual says of it over nodes. */
    public final String word;

    final Operator acrossNodes;
    final Operator overTime;
    final Operator afterRestart;

    MergeRule(String word, Operator acrossNodes, Operator overTime, Operator afterRestart) {
        this.word = word;
        this.acrossNodes = acrossNodes;
        this.overTime = overTime;
        this.afterRestart = afterRestart;
    }
}

package org.jobtally.store.clickhouse;

import java.io.IOException;

/** Decides between the SQL of 18.16 and that of today's servers. Those in between get the former. */
record ServerVersion(int year) {
    private static final int FIRST_CURRENT_YEAR = 23;

    static ServerVersion of(Connection server) throws IOException {
        return new ServerVersion((int) server.selectOne("SELECT toInt32(splitByChar('.', version())[1]) AS major")
                .integer("major"));
    }

    /** Has dictionary columns, codecs, skip indexes, TTL and asynchronous inserts. */
    boolean isCurrent() {
        return year >= FIRST_CURRENT_YEAR;
    }
}

package org.jobtally.store.clickhouse;

import java.nio.file.Path;

/** Debian's ClickHouse 18.16. */
class OldEngineIT extends EngineContract {
    @Override
    TestServer startServer(Path directory) throws Exception {
        return TestServer.debian(directory);
    }

    @Override
    String refusing(String table, String condition) {
        return "ALTER TABLE " + table + " ADD COLUMN refusal UInt8 MATERIALIZED throwIf(" + condition + ")";
    }

    @Override
    String firstSchema() {
        return "schema-1-old.sql";
    }
}

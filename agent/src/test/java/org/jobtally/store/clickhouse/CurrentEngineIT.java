package org.jobtally.store.clickhouse;

import java.nio.file.Path;

/** A current engine. Its HTTP front is a stand-in, so transport is tested on Debian's server. */
class CurrentEngineIT extends EngineContract {
    @Override
    TestServer startServer(Path directory) throws Exception {
        return TestServer.current(directory);
    }

    @Override
    String refusing(String table, String condition) {
        return "ALTER TABLE " + table + " ADD CONSTRAINT refusal CHECK NOT (" + condition + ")";
    }

    @Override
    String firstSchema() {
        return "schema-1-current.sql";
    }
}

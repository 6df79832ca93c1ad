package org.jobtally.server.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.RecordKey;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Peer;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Sources;
import org.jobtally.store.Viewer;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryRoutesTest {
    private static final Peer OWNER = new Peer(1001, 1001, 1);
    private static final Peer STRANGER = new Peer(1002, 1002, 1);

    private final Place here = new Place("here");
    private final Place elsewhere = new Place("elsewhere");
    private final JobList list = new JobList((viewer, records) -> {});
    private final List<Route> routes = new QueryRoutes(
                    Sources.ofAgent(List.of(here), List.of(elsewhere)),
                    list,
                    peer -> new Viewer(peer.uid(), peer.isRoot()))
            .routes();

    /** Holds records, each with one process, and trusts the record that it is asked about, as the stores do. */
    private static final class Place implements JobSource {
        final List<NodeRecord> records = new ArrayList<>();
        final String location;
        boolean down;
        int searches;

        Place(String location) {
            this.location = location;
        }

        @Override
        public String location() {
            return location;
        }

        @Override
        public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
            searches++;
            if (down) {
                throw new IOException(location + " is down");
            }
            records.stream().filter(id::matches).filter(viewer::sees).forEach(findings::record);
        }

        @Override
        public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
            if (down) {
                throw new IOException(location + " is down");
            }
            if (records.stream().anyMatch(held -> held.node().equals(record.node()))) {
                rows.accept(
                        new ProcessFigures().toRow(record.cluster(), record.jobId(), 0, record.node(), record.start()));
            }
        }

        @Override
        public void scan(JobFilter filter, Viewer viewer, Findings findings) {
            records.stream().filter(filter::matches).filter(viewer::sees).forEach(findings::record);
        }
    }

    @Test
    void anotherUsersJobLooksLikeNoJob() throws IOException {
        here.records.add(job("7", 1, 1));
        list.ended(here.records.get(0));
        assertThat(json("/v1/jobs/{id}", OWNER, "id", "7").get("user").asText()).isEqualTo("ada");
        assertThat(json("/v1/jobs", OWNER).get("jobs")).hasSize(1);
        assertThat(json("/v1/jobs", STRANGER).get("jobs")).isEmpty();
        assertThat(get("/v1/jobs/{id}/records", STRANGER, "id", "7")).isEmpty();
        for (String path : List.of("/v1/jobs/{id}", "/v1/jobs/{id}/processes")) {
            assertThatThrownBy(() -> get(path, STRANGER, "id", "7"))
                    .hasMessage("no job 7 that you may see; looked in here and elsewhere");
        }
    }

    @Test
    void aRememberedSearchServesItsOwnUserAlone() throws IOException {
        elsewhere.records.addAll(List.of(job("7", 1, 2), job("7", 2, 2)));
        assertThat(rowsOf("n1", OWNER)).contains("\"node\":\"n1\"").hasLineCount(1);
        assertThat(rowsOf("n2", OWNER)).contains("\"node\":\"n2\"").hasLineCount(1);
        assertThat(elsewhere.searches).isEqualTo(1);
        assertThatThrownBy(() -> rowsOf("n1", STRANGER)).isInstanceOf(HttpFailure.class);
    }

    @Test
    void aJobOfSeveralNodesIsCompletedFromElsewhereAndCountsEachOnce() throws IOException {
        here.records.add(job("7", 1, 2));
        elsewhere.records.addAll(List.of(job("7", 1, 2), job("7", 2, 2)));
        assertThat(json("/v1/jobs/{id}", OWNER, "id", "7").get("nodes")).hasSize(2);
        assertThat(get("/v1/jobs/{id}/processes", OWNER, "id", "7")).hasLineCount(2);
    }

    @Test
    void anOutageElsewhereIsSaidWhereItMatters() throws IOException {
        here.records.addAll(List.of(job("7", 1, 1), job("8", 1, 2)));
        elsewhere.down = true;
        assertThat(json("/v1/jobs/{id}", OWNER, "id", "7").get("complete").asBoolean())
                .isTrue();
        assertThat(elsewhere.searches).isZero();
        assertThat(get("/v1/jobs/{id}", OWNER, "id", "8")).contains("elsewhere is down");
        assertThatThrownBy(() -> get("/v1/jobs/{id}", OWNER, "id", "9")).hasMessage("elsewhere is down");
    }

    @Test
    void rowsOfARunningJobThatCannotBeReadAreNotShownAsNone() throws IOException {
        NodeRecord running = Copies.with(job("7", 1, 1), "state", State.RUNNING);
        Sources computeNode = Sources.ofAgent(List.of(here), List.of(elsewhere));
        Sources loginNode = Sources.ofAgent(List.of(), List.of(elsewhere));
        elsewhere.down = true;
        computeNode.processes(running, Viewer.ALL, row -> {});
        assertThatThrownBy(() -> loginNode.processes(running, Viewer.ALL, row -> {}))
                .hasMessage("elsewhere is down");
        here.down = true;
        assertThatThrownBy(() -> computeNode.processes(running, Viewer.ALL, row -> {}))
                .hasMessage("here is down; elsewhere is down");
    }

    @Test
    void rememberedSearchesShareOneBoundOnRecords() throws IOException {
        for (String id : List.of("7", "8")) {
            NodeRecord record = job(id, 1, 2);
            for (int node = 0; node <= RecordKey.MAX_PER_JOB / 2; node++) {
                elsewhere.records.add(Copies.with(record, "node", "n" + node));
            }
        }
        RecordFinder finder = new RecordFinder(elsewhere);
        for (String id : List.of("7", "8", "8", "7")) {
            assertThat(finder.find(JobId.parse(id), Viewer.ALL, new RecordFinder.Which(id, "n1", SampleJob.START)))
                    .isPresent();
        }
        assertThat(elsewhere.searches).isEqualTo(3);
    }

    @Test
    void wasteRanksWhatThePeerMaySee() throws IOException {
        elsewhere.records.add(job("7", 1, 1));
        assertThat(json("/v1/waste", OWNER, "by", "User").at("/rows/0/name").asText())
                .isEqualTo("ada");
        assertThat(json("/v1/waste", STRANGER).get("rows")).isEmpty();
    }

    @Test
    void aScanGivesWhatThePeerMaySeeAndTheFilterMatches() throws IOException {
        elsewhere.records.add(job("7", 1, 1));

        assertThat(get("/v1/records", OWNER, "uid", "1001", "name", "*")).hasLineCount(1);
        assertThat(get("/v1/records", OWNER, "name", "no such name")).isEmpty();
        assertThat(get("/v1/records", OWNER, "since", "2100-01-01T00:00:00Z")).isEmpty();
        assertThat(get("/v1/records", STRANGER, "uid", "1001")).isEmpty();
    }

    @Test
    void theListKeepsTheLastJobsToEnd() throws IOException {
        for (int id = 0; id <= JobList.MAX_ENDED; id++) {
            list.ended(Copies.with(job("" + id, 1, 1), "start", SampleJob.START.plusSeconds(id)));
        }
        JsonNode jobs = json("/v1/jobs", OWNER).get("jobs");
        assertThat(jobs).hasSize(JobList.MAX_ENDED);
        assertThat(jobs.at("/0/job_id").asText()).isEqualTo("1");
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/jobs/{id}, id, abc, is not a job id",
        "/v1/tasks, job, ../1, is not a job id",
        "/v1/waste, by, node, must be one of",
        "/v1/waste, since, yesterday, write a time",
        "/v1/waste, limit, 0, must be from 1",
        "/v1/waste, limit, many, whole number"
    })
    void aBadParameterIsNamed(String path, String name, String value, String message) {
        assertThatThrownBy(() -> get(path, OWNER, name, value))
                .hasMessageContaining(message)
                .isInstanceOfSatisfying(
                        HttpFailure.class,
                        failure -> assertThat(failure.status()).isEqualTo(400));
    }

    private static NodeRecord job(String id, int node, int nodeCount) {
        return SampleJob.python(id)
                .ownedBy(OWNER.uid(), "ada")
                .onNode(node, nodeCount)
                .record();
    }

    private String rowsOf(String node, Peer peer) throws IOException {
        return get(
                "/v1/jobs/{id}/processes", peer, "id", "7", "job_id", "7", "node", node, "start", "" + SampleJob.START);
    }

    private JsonNode json(String path, Peer peer, String... parameters) throws IOException {
        return new ObjectMapper().readTree(get(path, peer, parameters));
    }

    private String get(String path, Peer peer, String... parameters) throws IOException {
        Map<String, String> named = new HashMap<>();
        for (int i = 0; i < parameters.length; i += 2) {
            named.put(parameters[i], parameters[i + 1]);
        }
        Route route = routes.stream()
                .filter(one -> one.path().equals(path))
                .findFirst()
                .orElseThrow();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ((Response.Streamed) route.handler()
                        .handle(Request.of("GET", path, named, peer))
                        .join())
                .body()
                .writeTo(out);
        return out.toString(StandardCharsets.UTF_8);
    }
}

"""Runs as root inside node-lab, for node-check. Each line of its output is one case, with what was seen."""

import fcntl
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MIB = 1 << 20
AS_USER = "setpriv --reuid 61001 --regid 61001 --clear-groups env -C /home/u61001 HOME=/home/u61001 "
HOME = Path("/home/u61001")
CONFIG = Path("/etc/jobtally/jobtally.toml")
SLURM_CONF = Path("/etc/slurm/slurm.conf")
HOOK_SETTINGS = Path("/etc/jobtally/slurm/hooks.env")
results = []
# The class archive, which takes minutes to make here, only shortens the commands' start.
os.environ["JOBTALLY_NO_BUILD"] = "1"


def run(command):
    done = subprocess.run(command, shell=True, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=900)
    return done.returncode, done.stdout.strip()


def sh(command):
    status, output = run(command)
    assert status == 0, f"{command} gave {status}: {output[-1200:]}"
    return output


def wait_for(what, condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return found


def ask(path):
    """The agent's answer, or None. Starting a JVM for each would take long here."""
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect("/run/jobtally/jobtally.sock")
    connection.request("GET", path)
    answer = connection.getresponse()
    return json.load(answer) if answer.status == 200 else None


def submit(script, options="--mem=500M"):
    return sh(f"{AS_USER}sbatch --parsable {options} --wrap '{script}'")


def await_file(name):
    wait_for(name, (HOME / name).exists)


def ended(job):
    wait_for(f"the end of job {job}", lambda: not sh(f"squeue --noheader --jobs={job}"))
    return wait_for(f"the record of job {job}", lambda: (found := ask(f"/v1/jobs/{job}")) and all(
        one["state"] == "ended" for one in found.get("jobs", [found])) and found)


def expect(report, outcome, peak_mib=None, complete=True):
    peak = (report["memory"]["peak_bytes"] or 0) / MIB
    seen = (f"{report['outcome']}, {report['processes']} processes, peak {peak:.0f} MiB of "
            f"{(report['memory']['requested_bytes'] or 0) / MIB:.0f}, {report['incomplete_reasons'] or 'complete'}")
    assert report["outcome"] == outcome and report["uid"] == 61001 and report["complete"] == complete, seen
    assert peak_mib is None or peak_mib <= peak <= peak_mib + 60, seen
    # A hook's process counts once it has taken 1 s of CPU time, as an emulated curl can.
    strays = [use["command"] for use in report["commands"]
              if use["command"].startswith("slurmstepd") or use["command"] == "curl" and use["cpu_seconds"] < 1]
    assert not strays, strays
    return seen


def check(label, case):
    try:
        line = f"ok    {label}: {case()}"
    except Exception as fault:
        line = f"FAIL  {label}: {fault!r}"[:1500]
    results.append(line.startswith("ok"))
    print(line + "\n", end="")


def check_all(prefix, cases, at_once=1):
    with ThreadPoolExecutor(at_once) as pool:
        for case in cases:
            pool.submit(check, prefix + case.__name__.replace("_", " "), case)


def a_timeout():
    return expect(ended(submit("W hold 100 600", "--mem=500M --time=1")), "timeout", 100)


def a_plain_job():
    job = submit("W hold 200 2")
    report = ended(job)
    seen = expect(report, "completed", 200)
    assert report["memory"]["requested_bytes"] == 500 * MIB and report["advice"]["mem"], report["advice"]
    assert ("Next time" in (HOME / f"slurm-{job}.out").read_text()) == ("jobtally" in SLURM_CONF.read_text()), "summary"
    return seen


def steps():
    report = ended(submit("srun W hold 300 1; srun W hold 50 1"))
    assert [step["step"] for step in report["steps"]] == ["batch", "0", "1"], report["steps"]
    return expect(report, "completed", 300)


def an_instant_job():
    report = ended(submit("exit 0"))
    assert report["processes"] == 1 and report["memory"]["requested_bytes"] == 500 * MIB, report
    return expect(report, "completed")


def an_array():
    group = ended(submit("W hold ${SLURM_ARRAY_TASK_ID}00 1", "--mem=600M --array=1-3"))
    tasks = sorted(group["jobs"], key=lambda task: task["array_task_id"])
    assert [task["array_task_id"] for task in tasks] == ["1", "2", "3"], tasks
    return [expect(task, "completed", 100 * int(task["array_task_id"])) for task in tasks][-1]


def a_memory_kill():
    return expect(ended(submit("W hold 400 1", "--mem=200M")), "out_of_memory")


def a_cancel():
    job = submit("touch up-$SLURM_JOB_ID; W hold 50 600")
    await_file(f"up-{job}")
    sh(f"scancel {job}")
    return expect(ended(job), "cancelled")


def a_trapped_cancel_with_the_agent_stalled():
    job = submit('trap "exit 0" TERM; W hold 50 600 & touch up-$SLURM_JOB_ID; wait')
    await_file(f"up-{job}")
    # A new job's own question to the controller would tell of the cancel by chance.
    time.sleep(30)
    sh("systemctl kill --kill-whom=main --signal=STOP jobtally")
    try:
        sh(f"scancel {job}")
        wait_for("the cancel", lambda: not sh(f"squeue --noheader --jobs={job}"))
    finally:
        sh("systemctl kill --kill-whom=main --signal=CONT jobtally")
    return expect(ended(job), "cancelled")


def a_requeue():
    job = submit("if [ -z $SLURM_RESTART_COUNT ]; then W hold 300 0; touch up-$SLURM_JOB_ID; sleep 600; fi; W hold 100 1")
    await_file(f"up-{job}")
    sh(f"scontrol requeue {job}")
    wait_for("the requeue", lambda: sh(f"squeue --noheader --jobs={job} --format=%t") == "PD")
    sh(f"scontrol update job={job} StartTime=now")
    report = ended(job)
    assert report["attempt"] == 1, report["attempt"]
    return expect(report, "completed", 100)


def across_a_restart(service):
    job = submit("W hold 100 4; touch up-$SLURM_JOB_ID; : <gate-$SLURM_JOB_ID; W hold 300 1", "--mem=500M --hold")
    sh(f"mkfifo -m666 {HOME}/gate-{job}; scontrol release {job}")
    await_file(f"up-{job}")
    sh(f"systemctl restart {service}; : >{HOME}/gate-{job}")
    report = ended(job)
    assert len(sh(f"find /var/lib/jobtally/jobs -name '{job},*.json'").split()) == 1, "the job was split"
    return expect(report, "completed", 300, complete=service != "jobtally")


def a_restart_of_the_agent():
    return across_a_restart("jobtally")


def a_restart_of_slurmd():
    return across_a_restart("slurmd")


def check_jobs(prefix):
    check_all(prefix, [a_timeout, a_plain_job, steps, an_instant_job, an_array, a_memory_kill, a_cancel, a_requeue], 2)
    check_all(prefix, [a_restart_of_the_agent, a_restart_of_slurmd])


def doctor():
    status, output = run("jobtally doctor --format json")
    return status, {finding["check"]: finding for finding in json.loads(output)["findings"]}


def follow_doctor():
    """Installs the hooks beside a site's own task prolog, by the lines that doctor prints."""
    Path("/etc/slurm/own").write_text("#!/bin/sh\necho export SITE_PROLOG=ran\n")
    sh(f"chmod 755 /etc/slurm/own; echo TaskProlog=/etc/slurm/own >>{SLURM_CONF}")
    findings = doctor()[1]
    for hook in ["Prolog", "Epilog", "TaskProlog", "TaskEpilog"]:
        for line in findings[hook]["remedy"].splitlines()[1:]:
            sh(f"sed -i /^{hook}=/d {SLURM_CONF}; echo {line} >>{SLURM_CONF}" if line.startswith(hook) else line)
    sh("systemctl restart slurmctld slurmd; slurm-up")
    status, findings = doctor()
    assert status == 0 and all(finding["status"] == "ok" for finding in findings.values()), findings
    return the_sites_prolog()


def the_sites_prolog():
    assert sh(f"{AS_USER}srun printenv SITE_PROLOG") == "ran"
    return "the site's own task prolog runs"


def many_ranks_with_the_agent_stalled():
    """A wait of 5 s for each would outlast UnkillableStepTimeout. ManyRanksIT has 128, too many to emulate."""
    HOOK_SETTINGS.write_text("")
    job = submit("srun -O -n16 sh -c \"touch rank-\\$SLURM_PROCID; exec flock -s gate true\"", "--mem=2G --hold")
    with open(HOME / "gate", "w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        sh(f"scontrol release {job}")
        wait_for("all ranks", lambda: len(list(HOME.glob("rank-*"))) == 16)
        sh("systemctl kill --kill-whom=main -s STOP jobtally")
    start = time.monotonic()
    wait_for("the step's end", lambda: f"{job}.0" not in sh("squeue --steps --noheader --format=%i"))
    seconds = time.monotonic() - start
    sh("systemctl kill --kill-whom=main -s CONT jobtally || systemctl restart jobtally")
    ended(job)
    return f"{not_drained()}; the step ended after {seconds:.0f} s of emulated time"


def not_drained():
    assert not (reason := sh("sinfo --noheader --list-reasons")), reason
    return "the node is not drained"


def doctor_with_the_agent_stopped():
    sh("systemctl stop jobtally")
    status, findings = doctor()
    told = run(f"{AS_USER}jobtally report 1")[1]
    sh("systemctl start jobtally")
    assert status == 1 and findings["agent"]["status"] == "failed" and "not running" in told, (findings["agent"], told)
    return told


def doctor_with_an_archive_that_the_unit_cannot_write():
    CONFIG.write_text("archive_dir = '/usr/local/jobtally'\n")
    sh("install -d /usr/local/jobtally; systemctl restart jobtally")
    status, findings = doctor()
    CONFIG.write_text("")
    sh("systemctl restart jobtally")
    assert status == 1 and "ReadWritePaths" in findings["archive"]["remedy"], findings["archive"]
    return findings["archive"]["message"]


def a_reload_and_a_site_hook_that_gives_a_file_away():
    job = submit("touch up-$SLURM_JOB_ID; until [ -e go ]; do sleep 1; done")
    await_file(f"up-{job}")
    sh("install -d /etc/site/job-end.d")
    Path("/etc/site/job-end.d/copy").write_text('#!/bin/sh\ninstall -o "$JOBTALLY_UID" -m 600 /dev/stdin /var/tmp/summary\n')
    CONFIG.write_text("hooks_dir = '/etc/site'\n")
    sh(f"chmod 755 /etc/site/job-end.d/copy; systemctl reload jobtally; touch {HOME}/go")
    seen = expect(ended(job), "completed")
    wait_for("the hook's file", lambda: run("stat -c '%u %a' /var/tmp/summary")[1] == "61001 600")
    return seen


def run_stays_in_its_unit():
    sh("systemd-run --expand-environment=no --unit=trial jobtally run -- sh -c 'echo $$ >/run/trial.new; mv /run/trial.new /run/trial; exec sleep 600'")
    wait_for("the command", Path("/run/trial").exists)
    process = Path("/proc", Path("/run/trial").read_text().strip())
    cgroup = (process / "cgroup").read_text().strip()
    sh("systemctl stop trial")
    assert "/trial.service" in cgroup and not process.exists(), cgroup
    return cgroup


def a_purge():
    sh("dpkg --purge jobtally")
    return f"{the_sites_prolog()}; {not_drained()}"


def the_playbook_twice():
    Path("inventory").write_text("[compute]\nn1 ansible_connection=local ansible_python_interpreter=/usr/bin/python3\n")
    Path("site.toml").write_text("cluster = 'lab'\n")
    play = "LC_ALL=C.UTF-8 ansible-playbook -i inventory jobtally.yml -e jobtally_package=/out/jobtally.deb -e jobtally_config=site.toml"
    changed = [int(re.search(r"changed=(\d+)", sh(play))[1]) for _ in range(2)]
    assert changed[0] > 0 and changed[1] == 0 and ask("/v1/status")["collecting"], changed
    return f"{changed[0]} changes, then none"


def hooks():
    HOOK_SETTINGS.write_text("JOBTALLY_DEADLINE=60\n")
    check("hooks by doctor's lines", follow_doctor)
    check_jobs("with hooks, ")


# In this order. "ranks" and "purge" need "hooks"; "brief" is for CI, and runs only by name.
PARTS = {
    "ansible": lambda: check("the playbook twice", the_playbook_twice),
    "brief": lambda: check_all("", [a_plain_job]),
    "jobs": lambda: check_jobs("without hooks, "),
    "stalled": lambda: check_all("without hooks, ", [a_trapped_cancel_with_the_agent_stalled]),
    "hooks": hooks,
    "ranks": lambda: check_all("", [many_ranks_with_the_agent_stalled]),
    "service": lambda: check_all("", [doctor_with_the_agent_stopped, doctor_with_an_archive_that_the_unit_cannot_write,
                                      a_reload_and_a_site_hook_that_gives_a_file_away, run_stays_in_its_unit]),
    "purge": lambda: check_all("", [a_purge]),
}

wanted = sys.argv[1:] or [name for name in PARTS if name != "brief"]
if unknown := set(wanted) - set(PARTS):
    sys.exit(f"{', '.join(unknown)}: the parts are {', '.join(PARTS)}")
print(f"\n{sh('slurmd -V')}, Linux {os.uname().release}, {sh('systemctl --version').splitlines()[0]}")
sh(f"install workload /usr/local/bin/W; sed -i 's/Default=YES/& OverSubscribe=FORCE:4/' {SLURM_CONF}; slurm-up")
# Emulation slows the agent some forty times.
Path("/etc/systemd/system/jobtally.service.d").mkdir()
Path("/etc/systemd/system/jobtally.service.d/lab.conf").write_text("[Service]\nTimeoutStartSec=600\nWatchdogSec=600\n")
if "ansible" not in wanted:
    sh("dpkg --install jobtally.deb && systemctl enable --now jobtally")
for name, part in PARTS.items():
    if name in wanted:
        part()
if not all(results):
    print(run("journalctl --no-pager --unit=jobtally --priority=warning --lines=40")[1])
print(f"{sum(results)} passed, {results.count(False)} failed")
sys.exit(not all(results))

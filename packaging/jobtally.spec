# Built by packaging/build-packages, which stages the files and defines the jobtally_ macros.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio

Name:           jobtally
Version:        %{jobtally_version}
Release:        1
Summary:        Memory and CPU accounting per job and command
# jobtally and most libraries; the Java runtime; ASM and ANTLR; jnr-x86asm, checker-qual and FastCSV; jnr-posix.
License:        Apache-2.0 AND GPL-2.0-only WITH Classpath-exception-2.0 AND BSD-3-Clause AND MIT AND (EPL-2.0 OR GPL-2.0-only OR LGPL-2.1-only)
AutoReqProv:    no
Requires:       glibc >= %{jobtally_glibc}, libstdc++.so.6()(64bit), libgcc_s.so.1()(64bit), libz.so.1()(64bit)
# Small images have coreutils-single and curl-minimal, so those are named by their files.
Requires:       /usr/bin/env, /usr/bin/timeout, /usr/bin/curl, /usr/bin/getent, util-linux, gawk, grep, sed
Requires(post): /usr/bin/install, /usr/bin/md5sum, util-linux, gawk, sed

%description
jobtally records every exiting process of every job from Linux taskstats, and
shows which programs wasted how much memory. It includes its own Java runtime.

%install
cp -al %{jobtally_stage}/. %{buildroot}

%post
/usr/lib/jobtally/packaging/install-hooks ''
# The first start makes the class-data archive, which only root can.
rm -f /usr/lib/jobtally/jobtally.jsa
/usr/bin/jobtally --version >/dev/null || :
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then systemctl disable --now jobtally.service jobtally-digest.timer || :; fi

%postun
if [ "$1" -ge 1 ] && [ -d /run/systemd/system ]; then systemctl try-restart jobtally.service || :; fi

%files
%defattr(-,root,root,-)
%dir /etc/jobtally
%dir /etc/jobtally/job-start.d
%dir /etc/jobtally/job-end.d
%dir /etc/jobtally/slurm
%config(noreplace) /etc/jobtally/jobtally.toml
%config(noreplace) /etc/jobtally/slurm/*
# rpm never removes such files, and Slurm drains a node whose Prolog is missing.
%ghost %config(noreplace) %attr(0755,root,root) /etc/jobtally/slurm/prolog
%ghost %config(noreplace) %attr(0755,root,root) /etc/jobtally/slurm/epilog
%ghost %config(noreplace) %attr(0755,root,root) /etc/jobtally/slurm/task-prolog
%ghost %config(noreplace) %attr(0755,root,root) /etc/jobtally/slurm/task-epilog
/usr/bin/jobtally
/usr/lib/jobtally
%ghost %attr(0444,root,root) /usr/lib/jobtally/jobtally.jsa
/usr/lib/systemd/system/jobtally*
/usr/share/jobtally
/usr/share/bash-completion/completions/jobtally
%doc /usr/share/doc/jobtally
%doc /usr/share/man/man1/*

# Installs or upgrades jobtally on the group "compute", a tenth of the nodes at a time:
#
#   ansible-playbook -i inventory jobtally.yml -e jobtally_package=/path/to/jobtally.deb -e jobtally_config=site.toml
- name: Roll out jobtally
  hosts: compute
  become: true
  serial: 10%
  vars:
    jobtally_copy: "/var/cache/{{ jobtally_package | basename }}"
  tasks:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ jobtally_package }}"
        dest: "{{ jobtally_copy }}"
        mode: "0644"

    - name: Install the deb
      ansible.builtin.apt:
        deb: "{{ jobtally_copy }}"
      when: ansible_facts.os_family == "Debian"

    - name: Install the rpm
      ansible.builtin.dnf:
        name: "{{ jobtally_copy }}"
        disable_gpg_check: true # unless the site signs its build
      when: ansible_facts.os_family == "RedHat"

    - name: Write the site's config
      ansible.builtin.template:
        src: "{{ jobtally_config }}"
        dest: /etc/jobtally/jobtally.toml
        mode: "0644"
        validate: jobtally agent --check-config --config %s
      when: jobtally_config is defined
      register: jobtally_written

    - name: Start the agent, now and at boot
      ansible.builtin.systemd:
        name: jobtally
        enabled: true
        state: started
      register: jobtally_started

    # A reload fails, and names the keys, if the change needs a restart.
    - name: Have a running agent take the new config
      ansible.builtin.shell: systemctl reload jobtally || systemctl restart jobtally
      when: jobtally_written is changed and jobtally_started is not changed

    - name: Check the node
      ansible.builtin.command: jobtally doctor
      changed_when: false

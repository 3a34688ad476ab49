// What Salt has, so that a call to it is told how to be allowed, and so that `'vault.read_secret' in salt`
// does not quietly take the other branch.

/** Modules whose functions are known by name. */
const FUNCTIONS = {
  cmd: `exec_code exec_code_all has_exec powershell powershell_all retcode run run_all run_bg
    run_chroot run_stderr run_stdout script script_retcode shell shell_info shells tty which
    which_bin`,
  config: `backup_mode dot_vals gather_bootstrap_script get items manage_mode merge option
    valid_fileproto`,
  defaults: `deepcopy get merge update`,
  dnsutil: `A AAAA MX NS SPF check_ip hosts_append hosts_remove parse_hosts parse_zone serial`,
  environ: `get has_value item items setenv setval`,
  file: `access append apply_template_on_contents basename blockreplace chattr check_file_meta
    check_hash check_managed check_managed_changes check_perms chgrp chown comment comment_line
    contains contains_glob contains_regex copy delete_backup directory_exists dirname diskusage
    extract_hash file_exists find get_devmm get_diff get_gid get_group get_hash get_managed
    get_mode get_selinux_context get_source_sum get_sum get_uid get_user gid_to_group grep
    group_to_gid is_blkdev is_chrdev is_fifo is_hardlink is_link join lchown line link
    list_backup list_backups list_backups_dir lsattr lstat makedirs makedirs_perms manage_file
    mkdir mknod mknod_blkdev mknod_chrdev mknod_fifo move normpath open_files pardir patch
    path_exists_glob prepend psed read readdir readlink remove remove_backup rename replace
    restore_backup restorecon rmdir search sed sed_contains seek_read seek_write set_mode
    set_selinux_context source_list stats statvfs symlink touch truncate uid_to_user uncomment
    user_to_uid write`,
  grains: `append delkey delval equals fetch filter_by get has_value item items ls remove set setval
    setvals`,
  hashutil: `base64_b64decode base64_b64encode base64_decodefile base64_decodestring base64_encodefile
    base64_encodestring digest digest_file github_signature hmac_compute hmac_signature
    md5_digest sha256_digest sha512_digest`,
  http: `query update_ca_bundle wait_for_successful_query`,
  jinja: `import_json import_yaml load_map`,
  log: `critical debug error exception info warning`,
  match: `compound data filter_by glob grain grain_pcre ifelse ipcidr list pcre pillar pillar_pcre
    search_by`,
  mine: `delete flush get get_docker send update valid`,
  network: `active_tcp arp calc_net connect convert_cidr default_route dig fqdns get_bufsize get_fqdn
    get_hostname get_route hw_addr hwaddr ifacestartswith in_subnet interface interface_ip
    interfaces ip_addrs ip_addrs6 ip_in_subnet ip_neighs ip_neighs6 ip_networks ip_networks6
    ipaddrs ipaddrs6 iphexval ipneighs ipneighs6 is_loopback is_private mod_bufsize mod_hostname
    netstat ping reverse_ip routes subnets subnets6 traceroute wol`,
  pillar: `data ext fetch file_exists filter_by get item items keys ls obfuscate raw`,
  random: `get_str hash rand_int sample seed shadow_hash shuffle str_encode`,
  sdb: `delete get get_or_set_hash set`,
  slsutil: `banner boolstr deserialize dir_exists file_exists findup merge merge_all path_exists
    renderer serialize update`,
  test: `arg arg_clean arg_repr arg_type assertion attr_call collatz conf_test cross_test
    deprecation_warning echo exception false fib get_opts kwarg missing_func module_report
    not_loaded opts_pkg outputter ping provider providers raise_exception rand_sleep rand_str
    random_hash retcode sleep stack true try tty version versions versions_information
    versions_report`,
};

/** Other modules that pillars call. Any function is taken to be in them. */
const OTHER_MODULES = `archive boto_asg boto_ec2 boto_iam boto_kms boto_rds boto_route53 boto_secgroup
  boto_ssm boto_vpc boto3_route53 cloud consul cp data dig disk etcd event git gpg group
  hosts key ldap3 mount mysql nacl netbox pkg postgres publish redis s3 saltutil service
  shadow sqlite3 ssh state status sys sysctl system temp timezone tls user vault x509`;

const functions = new Set(
  Object.entries(FUNCTIONS).flatMap(([module, names]) =>
    names.split(/\s+/).map((name) => `${module}.${name}`),
  ),
);
const otherModules = new Set(OTHER_MODULES.split(/\s+/));

export function listedSaltFunctions(): Iterable<string> {
  return functions;
}

export function isSaltModule(module: string): boolean {
  return Object.hasOwn(FUNCTIONS, module) || otherModules.has(module);
}

export function isSaltFunction(name: string): boolean {
  return functions.has(name) || otherModules.has(/^(\w+)\.\w+$/.exec(name)?.[1] ?? "");
}

"""Jinja expressions, drawn by type so that most of them evaluate."""

from __future__ import annotations

from tools.fuzz.dice import HOLE, Dice, forms

LITERALS = {
    "int": forms("""
        0 ;; 1 ;; 2 ;; 3 ;; 7 ;; 10 ;; 255 ;; (-3) ;; 1_000 ;; 0x1f ;; 9007199254740993 ;; grains.num_cpus
    """),
    "small": forms("0 ;; 1 ;; 1 ;; 2 ;; 2 ;; 3 ;; 5 ;; -1 ;; -2"),
    "count": forms("1 ;; 2 ;; 3 ;; 4 ;; 8 ;; 12"),
    "float": forms("0.5 ;; 1.0 ;; 2.5 ;; 0.1 ;; 2.675 ;; 1e3 ;; 1e16 ;; 1.5e-7 ;; (-1.25) ;; 1234.5678"),
    "bool": forms("true ;; false ;; True ;; False"),
    "str": forms(r"""
        '' ;; 'a' ;; 'web01' ;; 'Hello World' ;; ' padded ' ;; 'a,b,,c' ;; 'db-1.ams.example.com' ;; '42'
        '3.10' ;; 'yes' ;; "it's" ;; 'say "hi"' ;; 'one\ntwo\n' ;; 'a\n\n  b\tc' ;; '<b>a & b</b>' ;; 'café ß'
        'x😀y' ;; 'C:\\tmp' ;; 'key: value' ;; 'snake_case-Word' ;; '0x1F' ;; '-7' ;; '10G' ;; 'null'
        '%s/{}' ;; 'the quick brown fox jumps over it' ;; 'see http://a.org/x?y=1, b@c.de' ;; 'a' "b"
        '\u00e9\x41' ;; grains.os ;; grains['osrelease'] ;; grains.site.dc ;; grains.roles.0 ;; saltenv ;; sls
    """),
    "sep": forms(r"',' ;; '.' ;; ' ' ;; '-' ;; 'a' ;; 'o' ;; '\n' ;; ', ' ;; '<'"),
    "key": forms("'a' ;; 'b' ;; 'c' ;; 'dc' ;; 'port' ;; 'Z' ;; '80'"),
    "path": forms("""
        'a' ;; 'a:b' ;; 'site:dc' ;; 'roles:0' ;; 'roles:-1' ;; 'os' ;; 'b:c:d' ;; 'site' ;; 'os:x'
    """),
    "regex": forms(r"""
        '(\\d+)' ;; '^(\\w)(\\w*)' ;; '([a-z]+)-?(\\d)?' ;; '(?P<n>o)' ;; '(\\s+)' ;; '(.)$' ;; '(a|b|)'
        '\\b(.)' ;; '([^.]*)\\.(.*)?' ;; '(?i)(W)' ;; '(x*)' ;; '(\\W)'
    """),
    "address": forms("""
        '10.1.2.3' ;; '10.1.2.0/29' ;; '192.168.1.5/30' ;; '127.0.0.1' ;; '2001:db8::1' ;; 'fe80::/126'
        '8.8.8.8' ;; '300.1.1.1' ;; 'host' ;; '::ffff:1.2.3.4' ;; '224.0.0.1'
    """),
    "ints": forms("[] ;; [3, 1, 2] ;; [1, 1, 0] ;; [80, 443, 8080, 22] ;; [-1, 10]"),
    "strs": forms("""
        [] ;; ['b', 'A', 'a', 'B'] ;; ['x', '', 'x'] ;; ['10', '9'] ;; grains.roles ;; grains.ipv4
    """),
    "list": forms("[none, true, 1.0, 'a'] ;; [[1, 2], [3, [4]], []] ;; [{'a': 1}, 'b']"),
    "dict": forms("""
        {} ;; {'b': 1, 'a': 2} ;; {'a': {'b': [1]}, 'c': none} ;; {'a': {'c': 'x'}, 'Z': [2], 'b': {}}
        {80: 'http', 22: 'ssh'} ;; grains.site
    """),
    "records": forms("""
        [dict(n='b', v=2, d={'k': 1}), dict(n='A', v=1, d={'k': 0}), dict(n='a', v=2, d={'k': 1})]
        [{'n': 'x', 'v': 0, 'd': {'k': 5}, 'extra': true}, {'n': 'y', 'v': 1.5, 'd': {'k': 2}}]
    """),
    "missing": forms("""
        nothing ;; grains.nothing ;; grains['no thing'] ;; grains.roles[9] ;; none.x ;; pillar.x
    """),
    "field": forms("'n' ;; 'v' ;; 'd.k'"),
    "test": forms("""
        defined ;; undefined ;; none ;; string ;; number ;; integer ;; float ;; mapping ;; sequence
        iterable ;; boolean ;; true ;; false ;; callable ;; list ;; escaped ;; lower ;; upper
    """),
    "order": forms("== ;; != ;; < ;; <= ;; > ;; >="),
}

OPERATIONS = {
    "int": forms("""
        $int + $int ;; $int - $int ;; $int * $int ;; $int // $count ;; $int % $count ;; $small ** $count
        -$int ;; $int + $int * $small ;; $int - $int - $int ;; -2 ** $count ;; 2 ** $small ** 2 | int
        $bool + $int ;; $str | length ;; $list | count ;; $dict | length ;; $str | int ;; $str | int($small)
        $float | int ;; $str | int(base=16) ;; $any | int ;; $int | abs ;; $ints | sum
        $ints | sum(start=$int) ;; $str | wordcount ;; $str.find($sep) ;; $str.rfind($sep, $small)
        $str.count($sep) ;; $list.count($any) ;; $int | round($small) ;; ($ints + [0]) | max
        ($ints + [5]) | min ;; $ints | first | default(0) ;; $ints | last | d(0)
        $ints[$small] | default($int) ;; $int if $bool else $int ;; $int or $int ;; $int and $int
        $int.bit_length() ;; $records | sum(attribute='d.k') ;; '10.0.0.0/28' | network_size
        '2K' | human_to_bytes ;; $ints | max | d(0) ;; $any | int(-1, 0) ;; $dict | sum
        $list.index($list[0]) ;; $float | round | int
    """),
    "float": forms("""
        $int / $count ;; $float + $int ;; $float * $float ;; $float - $float ;; $float // $count
        $float % $count ;; $float | round ;; $float | round($small) ;; $float | round($small, 'floor')
        $int | round(1, 'ceil') ;; $str | float ;; $any | float($float) ;; $float | abs ;; $count ** 0.5
        $count ** -1 ;; ($ints + [1]) | avg
    """),
    "bool": forms("""
        $int $order $int ;; $float $order $int ;; $str $order $str ;; $ints $order $ints ;; $any == $any
        $int $order $int $order $int ;; not $any ;; $bool and $bool ;; $bool or $bool and not $bool
        not $int == $int ;; $any in $list ;; $sep in $str ;; $key not in $dict ;; $any is $test
        $any is not $test ;; $missing is defined ;; $int is odd ;; $int is even ;; $int is divisibleby $count
        $int is gt($int) ;; $any is in $list ;; $any is eq $any ;; $any is sameas none
        $str is match($regex) ;; $any is equalto($any) ;; $str.startswith($sep) ;; $str.endswith(($sep, 'm'))
        $str.isdigit() ;; $str.isalpha() ;; $str.islower() ;; $str.istitle() ;; $any | to_bool
        $any | is_list ;; $any | is_iter ;; $str | is_hex ;; $str | contains_whitespace
        $list | exactly_one_true ;; $list | exactly_n_true($count) ;; $sep | substring_in_list($strs)
        $address | is_ip ;; $address | is_ipv4 ;; $address | is_ipv6 ;; $address | is_ip(options='private')
        $str | check_whitelist_blacklist(whitelist=['w*', 'a'])
        $str | check_whitelist_blacklist(blacklist='.*o') ;; $str is filter ;; $str is test
        $dict.keys() == $dict.keys() ;; $int in range($count) ;; $dict == $dict ;; $str | hmac($str, 'aGk=')
    """),
    "str": forms(r"""
        $any ~ $any ;; $str + $str ;; $sep * $small ;; $str[$small:] ;; $str[:$small] ;; $str[::-1]
        $str[$small] | d('') ;; $int ~ $int * 2 ;; $str if $any else $str ;; $str or $str ;; $str | upper
        $any | lower ;; $str | title ;; $str | capitalize ;; $any | trim ;; $str | trim($sep) ;; $any | string
        $str | center($count) ;; $str | replace($sep, $str) ;; $any | replace($sep, $int, $small)
        $str | reverse ;; $str | indent ;; $str | indent($count, true) ;; $str | indent($sep, blank=true)
        $str | truncate(9) ;; $str | truncate(8, true, '', 0) ;; $str | wordwrap($count)
        $str | wordwrap(8, false, $sep) ;; $str | striptags ;; $any | e ;; $str | safe ;; $str | forceescape
        $str | urlencode ;; $dict | urlencode ;; $str | urlize ;; $dict | xmlattr ;; $int | filesizeformat
        $float | filesizeformat(true) ;; $any | pprint ;; $list | join ;; $list | join($sep)
        $records | join($sep, attribute=$field) ;; $missing | default($str) ;; $str | d($str, true)
        $any | tojson ;; $any | tojson(indent=2) ;; $any | json ;; $any | json(sort_keys=false, indent=1)
        $any | yaml ;; $any | yaml(false) ;; $any | python ;; $str | yaml_encode ;; $int | yaml_encode
        $any | yaml_dquote ;; $any | yaml_squote ;; $str | quote ;; $str | regex_escape
        $str | regex_replace($regex, '<\\1>') ;; $str | md5 ;; $str | sha256
        $str | regex_replace($regex, $sep, ignorecase=true, multiline=true) ;; $str | base64_encode
        $str | uuid ;; $str | base64_encode | base64_decode ;; $str | hmac_compute($str)
        $str | to_snake_case ;; $str | to_camelcase ;; $key | path_join($str, $key)
        86400 | strftime('%Y-%m-%d %j') ;; $str.upper() ;; $str.title() ;; $str.swapcase() ;; $str.strip()
        $str.rstrip($str) ;; $str.zfill($count) ;; $str.replace($sep, $str) ;; $str.ljust($count, '.')
        $sep.join($strs) ;; $str.removeprefix($sep) ;; $str.split($sep)[-1] ;; $str.encode().hex()
        $str.encode('utf-8').decode() ;; $str | method_call('lower') ;; '%s-%s' % ($any, $any)
        '%05d|%x' % ($int, $int) ;; '%.2f %g' % ($float, $float) ;; '%(a)r' % {'a': $any}
        '%s:%3d' | format($any, $int) ;; '%(k)s' | format(k=$any) ;; '{} {!r}'.format($any, $any)
        '{:>8}|{n:,}'.format($str, n=$int) ;; '{0.dc}{1:.1f}'.format(grains.site, $float)
        ('<%s>' | safe) % $str ;; $str | e | replace($sep, $str) ;; ($str | e) + $str
        ($sep | safe).join($list) ;; ($str | tojson) ~ $str ;; $str | sha1 ;; $str | sha512
        $str | to_bytes | string ;; $str | first | d('') ;; $str | max | d('') ;; $str | format
        $str | truncate(12, end='…') ;; $str | urlize(10, true, target='_top')
        $dict | tojson(sort_keys=true) ;; $dict | yaml(flow_style=false) | indent(2) ;; $any | json(false)
        $any | yaml_encode ;; $str | to_camelcase(true) ;; salt['hashutil.digest']($str, 'sha256')
        salt['hashutil.base64_encodestring']($str) ;; salt['slsutil.serialize']('yaml', $any)
        salt['slsutil.serialize']('json', $any) ;; salt['slsutil.boolstr']($any)
        [$dict, $dict, $strs * 9] | pprint ;; [$strs * 9, $str * 9] | yaml ;; {'k': $str * 9} | yaml(false)
        $list | map('e') | join($sep)
    """),
    "ints": forms("""
        [$int, $int] ;; $ints + $ints ;; $ints * $small ;; $ints[$small:$small] ;; $ints[::2]
        range($count) | list ;; range($small, $count, 2) | list ;; $ints | sort ;; $ints | sort(reverse=true)
        $ints | reverse | list ;; $ints | unique | list ;; $ints | select('odd') | list
        $ints | reject('lt', $int) | list ;; $ints | select | list ;; $strs | map('length') | list
        $strs | map('int') | list ;; $records | map(attribute='d.k') | list ;; $ints | union($ints)
        $ints | intersect($ints) ;; $ints | difference($ints) ;; $ints | symmetric_difference($ints)
    """),
    "strs": forms("""
        [$str, $str,] ;; $strs + $strs ;; $str.split() ;; $str.split($sep) ;; $str.rsplit($sep, 1)
        $str.splitlines() ;; $str.partition($sep) | list ;; $str | list ;; $strs | sort
        $strs | sort(case_sensitive=true) ;; $strs | unique | list ;; $strs | map('upper') | list
        $strs | map('replace', $sep, '_') | list ;; $list | map('string') | list
        $strs | select('match', $regex) | list ;; $strs | reject('in', $strs) | list
        $strs | sorted_ignorecase ;; $records | map(attribute='n') | list ;; $str | sequence
    """),
    "list": forms("""
        $ints ;; $strs ;; $records ;; [$any] ;; [$any, $any] ;; $list + $list ;; $list[1:] ;; $dict | list
        $dict.keys() | list ;; $dict.values() | list ;; $dict.items() | list ;; $dict | items | list
        $dict | dictsort ;; grains.site | dictsort(true, reverse=true) ;; $list | batch($count) | list
        $list | batch(2, $any) | list ;; $list | slice($count) | list ;; $list | slice(2, 0) | list
        $list | flatten ;; $list | flatten(levels=1) ;; $list | select('$test') | list
        $list | reject('$test') | list ;; $records | groupby($field) | list
        $records | groupby('n') | map(attribute='grouper') | list ;; $dict | to_entries
        $list | reverse | list ;; $records | map(attribute='extra', default=$int) | list
        [$address, $address] | ipaddr ;; $list | unique | list ;; [$address, $address] | ipv4
        [$address] | ipwrap ;; '10.0.0.0/30' | network_hosts ;; ($any, $any) | list ;; $strs | union($strs)
        $list | difference($list) ;; $list | sort ;; $dict | dictsort(by='value') ;; $list | json_encode_list
        $list | flatten(preserve_nulls=true) ;; [$address] | ipv6
        [$address, $address] | filter_by_networks(['10.0.0.0/8']) ;; $list | map('default', 0, true) | list
        $records | groupby('extra', default=false) | map('list') | list ;; $dict | map('string') | list
    """),
    "records": forms("""
        $records | sort(attribute=$field) ;; $records | sort(attribute='v,n', reverse=true)
        $records + $records ;; $records | selectattr('v') | list ;; $records | rejectattr('v', 'eq', 2) | list
        $records | selectattr('extra', 'defined') | list ;; $records | selectattr('n', 'in', $strs) | list
    """),
    "dict": forms("""
        {$key: $any} ;; {$key: $any, $key: $dict} ;; dict(a=$any, z=$any) ;; dict($dict, b=$any)
        dict($dict.items()) ;; $dict.copy() ;; dict.fromkeys($strs, $int)
        odict([($key, $any), ($key, $any)]) ;; dict(**{'k': $any}) ;; $dict | tojson | load_json
        $dict | yaml | load_yaml ;; $dict | compare_dicts($dict) | json | load_json
        $ints | compare_lists($ints) ;; {} | set_dict_key_value($path, $any)
        {} | append_dict_key_value($path, $any) ;; $dict | to_entries | from_entries
        salt['slsutil.merge']($dict, $dict)
        salt['slsutil.merge']($dict, $dict, 'recurse', merge_lists=true)
        salt['slsutil.merge_all']([$dict, $dict], 'overwrite')
        salt['defaults.merge']($dict, $dict, in_place=false)
        salt['slsutil.update'](salt['defaults.deepcopy']($dict), $dict) ;; salt['grains.item']('os', $path)
        salt['grains.filter_by']({'Deb*': {'a': $any}, 'x': {'b': [2]} }, merge={$key: $any}, base='x')
        $dict | json_encode_dict ;; $dict | json | load_yaml
        {'a': {'b': [0]} } | extend_dict_key_value('a:b', $list) ;; {} | update_dict_key_value($path, $dict)
        salt['slsutil.deserialize']('yaml', $dict | tojson)
    """),
    "any": forms("""
        $int ;; $int ;; $float ;; $bool ;; $str ;; $str ;; $str ;; $list ;; $dict ;; none ;; ($any, $any)
        ($any,) ;; $dict.get($key) ;; $dict.get($key, $any) ;; $dict[$key] | default($any)
        $dict.a | d(none) ;; $any and $any ;; $list | first | d(none) ;; $dict | traverse($path, $any)
        salt['grains.get']($path, $any) ;; $any or $any ;; salt.grains.get($path)
        $str | regex_search($regex) ;; $str | regex_match($regex) ;; $str | to_num ;; $address | ipaddr
        $address | ip_host ;; $any | tojson | load_json ;; $dict.items() ;; $any | yaml | load_yaml
        $str.encode() | string ;; range($small) ;; ($any if $bool) | default('none given')
        salt['grains.filter_by']({'web': $any, 4: $any}, grain=$path, default=4) ;; $dict | attr('a') | d(0)
        salt['config.get']($path, $any) ;; salt['grains.has_value']($path)
        salt['grains.equals']($path, $any) ;; $list | last | d(0) ;; $list | min | d(0)
        $list | traverse('0:a', $any) ;; $str | load_yaml ;; $any | sequence ;; namespace(a=$any).a
        $any | skip
    """),
}

VALUE_TYPES = ["int", "float", "bool", "str", "ints", "strs", "list", "dict"]


class Expressions:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        #: How often an operand has the wrong type, which Python's rules sometimes allow.
        self.mix_ups = dice.pick(0.0, 0.01, 0.25)
        #: The names that the template has bound so far, by type.
        self.variables: dict[str, list[str]] = {}

    def draw(self, kind: str, depth: int) -> str:
        dice = self.dice
        if kind in VALUE_TYPES and dice.chance(self.mix_ups):
            kind = dice.choice([*VALUE_TYPES, "missing"])
        if kind == "any" and depth <= 0:
            kind = dice.choice(VALUE_TYPES)
        if self.variables.get(kind) and dice.chance(0.2 if depth > 0 else 0.6):
            return dice.choice(self.variables[kind])
        if depth <= 0 or kind not in OPERATIONS:
            return dice.choice(LITERALS[kind])
        form = dice.choice(OPERATIONS[kind])
        alias = HOLE.fullmatch(form)
        return self.draw(alias[1], depth) if alias else self.fill(form, depth - 1)

    def fill(self, form: str, depth: int) -> str:
        return HOLE.sub(lambda hole: self.operand(hole[1], self.dice.randint(0, depth)), form)

    def operand(self, kind: str, depth: int) -> str:
        text = self.draw(kind, depth)
        is_plain = text in LITERALS.get(kind, ()) or text.isidentifier()
        # A number needs brackets before a dot, and leaving some out elsewhere tries the rules of precedence.
        return text if (is_plain and kind != "int") or self.dice.chance(0.03) else f"({text})"

"""Options, programs, linkers, object code and caches."""

import random

from peer.probe import Probe, listed

_PROGRAM_FLAGS = """relocatable_device_code extensible_whole_program debug lineinfo device_code_optimize ftz
prec_sqrt prec_div fma use_fast_math extra_device_vectorization link_time_optimization gen_opt_lto
no_source_include builtin_move_forward builtin_initializer_list disable_warnings restrict
device_as_default_execution_space device_int128 no_display_error_number brief_diagnostics
fdevice_syntax_only minimal no_cache device_float128 pch pch_verbose pch_messages
instantiate_templates_in_pch use_libdevice numba_debug"""
_PROGRAM_VALUES = {
    **dict.fromkeys(_PROGRAM_FLAGS.split(), "True"),
    "name": "'a.cu'",
    "ptxas_options": "'-v' | ['-v', '-O1'] | ('-v',) | [1]",
    "max_register_count": "32",
    "define_macro": "'A' | 'A=1' | ('A', '1') | ('A', 1) | ('A', None) | ['A', ('B', '2')] | ('A',) | ('A', '1', '2')"
    " | [('A', '1', '2')] | [['A', '1']] | ['A', '1'] | ('A=1', 'B=2') | (('A', '1'), ('B', '2')) | {'A': '1'} | [1]",
    "undefine_macro": "'A' | ['A', 'B'] | ('A',)",
    "include_path": "'a' | ['a', 'b'] | ('a',) | Path('a') | [Path('a')] | iter(['a'])",
    "pre_include": "'a.h' | ['a.h', 'b.h'] | Path('a.h')",
    "std": "'c++17'",
    "optimization_info": "'inline'",
    **dict.fromkeys(
        ["diag_error", "diag_suppress", "diag_warn"], "177 | [177, 550] | (177,) | ['177']"
    ),
    "split_compile": "2 | False",
    **dict.fromkeys(["time", "fdevice_time_trace"], "'t.csv' | True | False"),
    "frandom_seed": "'7' | 7",
    "ofast_compile": "'max' | 0",
    **dict.fromkeys(["create_pch", "use_pch", "pch_dir"], "'a.pch' | Path('a')"),
    "extra_sources": "[('a', 'b')] | [('a', b'B\\0C')] | [('a', bytearray(b'b'))] | [['a', 'b']] | [('a',)]"
    " | [('a', 1)] | [(1, 'b')] | [('a', '')] | [('', 'b')] | ('a', 'b')",
}
_LINKER_FLAGS = """time verbose link_time_optimization ptx debug lineinfo ftz prec_div prec_sqrt fma
optimize_unused_variables no_cache numba_debug incremental"""
_LINKER_VALUES = {
    **dict.fromkeys(_LINKER_FLAGS.split(), "True"),
    "name": "'a'",
    "max_register_count": "32",
    "optimization_level": "2",
    **dict.fromkeys(["kernels_used", "variables_used"], "'a' | ['a', 'b'] | ('a', 'b')"),
    "ptxas_options": "'-v' | ['-v', '-O1'] | ('-v',)",
    **dict.fromkeys(["split_compile", "split_compile_extended"], "2 | False"),
}

_PROGRAMS = """
ProgramOptions(arch=`'sm_80'`).as_bytes(`'nvrtc' | 'nvvm' | 'nvjitlink' | CompilerBackendType.NVRTC`)
options.as_bytes('nvvm', `'ptx' | 'ltoir' | 'cubin'`)
device and (ProgramOptions(), LinkerOptions(), LinkerOptions().as_bytes())
options == ProgramOptions(arch=ARCH), dataclasses.replace(options, debug=True).debug, copy.deepcopy(options) == options
[field.name for field in dataclasses.fields(options)][:55], pickle.loads(pickle.dumps(options)) == options
options.debug = True; options.as_bytes('nvrtc')
LinkerOptions(arch=`'sm_80'`).as_bytes(`'nvjitlink' | 'driver'`)
warned(lambda: LinkerOptions(arch=ARCH, numba_debug=True))
Program(`SMALL | SMALL.encode()`, `'c++' | SourceCodeType.CXX | 'nvvm'`, `options | {'arch': ARCH}`)
Program(`=ptx.code.decode() | ptx.code | 'x' | None`, 'ptx', options).compile(`='cubin' | 'ptx' | 'ltoir'`)
Program(ptx.code.decode(), 'ptx', ProgramOptions(arch=ARCH, `=debug=True | std='c++17' | time=True | split_compile=True
  | link_time_optimization=True | device_code_optimize=False | extra_sources=[('a', 'b')] | no_cache=True`)).compile('cubin')
Program(`IR_KERNEL | IR_KERNEL.encode() | bytearray(IR_KERNEL.encode())`, 'nvvm', options).compile(`='ptx' | 'ltoir' | 'cubin'`)
Program(IR_KERNEL, 'nvvm', ProgramOptions(arch=ARCH, `=extra_sources=[('a', IR_FUNCTION)] | use_libdevice=True
  | extra_sources=[('a', IR_FUNCTION.encode() + b'\\0')] | extra_sources=[('a', b'BC\\0\\0')] | lineinfo=True
  | link_time_optimization=True`)).compile('ptx')
Program(`=ptx.code.decode(), 'ptx' | IR_KERNEL, 'nvvm'`, options)
Program(IR_KERNEL, 'nvvm', options).compile('ptx', ['a'])
Program(SMALL, 'c++', ProgramOptions(arch=ARCH, extra_sources=[('a', 'b')]))
program.compile(`'cubin' | 'ptx' | ObjectCodeFormatType.CUBIN | 'fatbin'`)
for_link = ProgramOptions(arch=ARCH, link_time_optimization=`=True | False | None`);
  len(Program(SMALL, 'c++', for_link).compile('ltoir').code) > 1
for_link = ProgramOptions(arch=ARCH, link_time_optimization=True);
  len(Program(SMALL, 'c++', for_link).compile(`='ptx' | 'cubin'`).code) > 1
len(Program(SMALL, 'c++', ProgramOptions(arch='compute_80')).compile('cubin').code) > 1
Program(SMALL, 'c++', ProgramOptions(arch=ARCH, `=split_compile=True | std='c++99' | ptxas_options='' | pch=True
  | name='' | name=None | create_pch='a.pch' | fdevice_syntax_only=True | use_bundled_headers=True`)).compile('cubin').name
Program(TEMPLATE, 'c++', options).compile('cubin', `['scale<int>'] | 'scale<int>' | [b'scale<int>'] | ['absent']`)
Program(`='bad' | '#include "absent.h"' | '' | 'int x;\\0bad' | '\\ufeff' + SMALL`, 'c++', options).compile('cubin')
Program('#include <cuda_fp16.h>', 'c++', options).compile('ptx').code_type
log = io.StringIO(); Program(WARNS, 'c++', options).compile('cubin', logs=`log | io.BytesIO()`); log.getvalue()
warned(lambda: Program(ptx.code.decode(), 'ptx', ProgramOptions(arch=ARCH, std='c++17')))
warned(lambda: Program(WARNS, 'c++', options).compile('cubin'))
cache = InMemoryProgramCache(); program.compile('cubin', cache=`cache | {} | False`); len(cache)
cache = InMemoryProgramCache(); Program(TEMPLATE, 'c++', options).compile('cubin', ['scale<int>'], cache=cache)
program.compile('cubin'); program.compile('ptx'), program
program.close(); program.close(); program
closed(program).compile('cubin')
copy.copy(program)
options.std = 'c++99'; Program(SMALL, 'c++', options).compile('cubin')
program; options.std = 'c++99'; program.compile('cubin')
cubin.code[:4], ptx.code.endswith(b'}\\n\\n\\0'), type(ltoir.code)
linker, Linker.which_backend(), linker.which_backend(), type(vars(Linker)['which_backend'])
Linker(`caller | ptx | ltoir | cubin | caller.code`, options=`LinkerOptions(arch=ARCH) | {'arch': ARCH}`).is_closed
Linker(options=LinkerOptions(arch=ARCH))
linker.link(`'cubin' | 'ptx' | 'ltoir' | ObjectCodeFormatType.CUBIN`), linker.get_error_log(), linker.get_info_log()
linker.link('cubin'); linker.link('cubin')
Linker(caller, options=LinkerOptions(arch=ARCH)).link('cubin')
Linker(`=ptx | cubin | ltoir | ObjectCode.from_ptx(b'x') | ObjectCode.from_cubin('absent')`,
  options=LinkerOptions(arch=`=ARCH | 'sm_1'`)).link('cubin')
len(Linker(ltoir, options=LinkerOptions(arch=ARCH, link_time_optimization=True, ptx=True)).link(`='ptx' | 'cubin'`).code) > 1
len(Linker(ltoir, options=LinkerOptions(arch=ARCH, link_time_optimization=True)).link(`='cubin' | 'ptx' | 'ltoir'`).code) > 1
Linker(caller, options=LinkerOptions(arch=ARCH, incremental=True)).link('cubin')
linker.close(); linker.close(); linker
closed(linker).`=link('cubin') | get_error_log() | get_info_log()`
ObjectCode()
ObjectCode.from_cubin(`=cubin.code | bytearray(cubin.code) | memoryview(cubin.code) | b'' | b'x' | None | 1`,
  name=`'a'`, symbol_mapping=`{'a': b'b'} | {'a': 'b'} | {}`).code_type
code = ObjectCode.`=from_ptx | from_ltoir | from_fatbin | from_object | from_library`(b'x', name='a');
  code.code, code.name, code.code_type, code.symbol_mapping
ObjectCode.from_ltoir(b'x').name, ObjectCode.from_fatbin(b'x').name, ObjectCode.from_object(b'x').name,
  ObjectCode.from_library(b'x').name
path = Path(folder, 'a.cubin'); path.write_bytes(module.code); code = ObjectCode.from_cubin(`=str(path) | path`);
  code.code == str(path), device and code.get_kernel('add').num_arguments
ObjectCode.from_cubin('absent').name
device and module.get_kernel(`'add' | 'scale<float>' | '_Z5scaleIfEvPT_S0_' | 'scale<int>'`).num_arguments
device and `=ObjectCode.from_cubin(b'x') | ObjectCode.from_ptx(b'x') | ltoir`.get_kernel('nothing')
device and (kinds(module.get_module(), 0), module, module == module, module == cubin, hash(module) == hash(module))
code = pickle.loads(pickle.dumps(module)); code.code == module.code, code.name, code.symbol_mapping
"""

_CACHES = """
cache = {0}; cache[`'a' | b'a' | bytearray(b'a')`] = `b'b' | cubin`; len(cache), cache.get('a') is None
cache = {0}; cache['a'] = b'b'; cache[`'a'`]
cache = {0}; cache['a'] = b'b'; cache.get(`'c'`, `1`), cache.get(b'a')
cache = {0}; cache['a'] = b'b'; del cache[`'a'`]; len(cache)
cache = {0}; cache.update(`=dict(a=b'b') | [('a', b'b')] | ['x'] | None | 1`); len(cache)
cache = {0}; cache['a'] = b'b'; cache.clear(); cache.close(); len(cache), bool(cache), cache.__enter__() is cache
'a' in {0}
"""
_KEYS = """
InMemoryProgramCache(max_size_bytes=`100`).get('a')
FileStreamProgramCache(`folder | Path(folder) | folder + '/a/b'`, max_size_bytes=`100`).get('a')
cache = `=InMemoryProgramCache( | FileStreamProgramCache(folder, `max_size_bytes=4); cache['a'] = b'12345'; len(cache)
ProgramCacheResource()
make_program_cache_key(code=SMALL, code_type='c++', options=options, target_type='cubin')
[callable(getattr(ProgramCacheResource, name)) for name in ('clear', 'get')], ProgramCacheResource.clear.__name__
key = make_program_cache_key(code=`SMALL | SMALL.encode()`, code_type=`'c++' | 'nvvm'`, options=`options`,
  target_type=`'cubin'`, name_expressions=`['a'] | [b'a']`, extra_digest=`b'a'`); type(key), len(key)
len(make_program_cache_key(code=SMALL, code_type='c++', target_type='cubin',
  options=ProgramOptions(arch=ARCH, `=include_path='a' | pre_include='a' | time='a' | create_pch='a' | name='a/b'`)))
"""


def _mixtures(count):
    chooser = random.Random(16)
    for _ in range(count):
        names = chooser.sample(sorted(_PROGRAM_VALUES.keys() - {"extra_sources"}), 6)
        fields = ", ".join(f"{name}={_PROGRAM_VALUES[name].split(' | ')[0]}" for name in names)
        yield Probe(f"ProgramOptions(arch=ARCH, {fields}).as_bytes('nvrtc')")


def probes(ask):
    for name, values in _PROGRAM_VALUES.items():
        yield from listed(f"ProgramOptions(arch=ARCH, {name}=`{values}`).as_bytes('nvrtc')")
        plain = "True | False" if values == "True" else values.split(" | ")[0]
        yield from listed(f"ProgramOptions(arch=ARCH, {name}=`={plain}`).as_bytes('nvvm')")
    for name, values in _LINKER_VALUES.items():
        yield from listed(f"LinkerOptions(arch=ARCH, {name}=`{values}`).as_bytes()")
    yield from _mixtures(40)
    yield from listed(_PROGRAMS)
    for cache in "InMemoryProgramCache()", "FileStreamProgramCache(folder)":
        yield from listed(_CACHES.format(cache))
    yield from listed(_KEYS)

"""Graphs that are captured, and graphs that are defined node by node."""

from peer.probe import listed

_RUN = "g.launch(stream); read(other)"

_BUILDERS = f"""
device.create_graph_builder(), stream.create_graph_builder().stream is stream, builder.__cuda_stream__()[0]
builder.begin_building(`'relaxed' | 'global' | 'thread_local'`) is builder, builder.is_building, builder.end_building() is builder
building.begin_building()
building.end_building(); building.`=end_building() | begin_building() | split(2) | create_condition() | callback(print) | is_building`
builder.`=complete() | end_building() | split(2) | debug_dot_print('a.dot') | create_condition() | graph_definition | embed(builder)`
building.`=complete() | debug_dot_print('a.dot') | graph_definition.nodes()`
builder.close(); builder.close(); builder
closed(builder).`=begin_building() | end_building() | complete() | split(2) | __cuda_stream__()`
building.close(); building.is_closed
launch(building, config, kernel, other, np.int32(5)); g = building.end_building().complete(`GraphCompleteOptions() | {{}}`); {_RUN}
other.fill(7, stream=building); buffer.copy_to(other, stream=building); g = building.end_building().complete(); {_RUN}
building.end_building().complete(GraphCompleteOptions(`False`, `stream`, `=False | True`, `False`))
GraphCompleteOptions(), GraphDebugPrintOptions()
building.end_building().debug_dot_print(`'a.dot' | Path('a.dot') | 'absent/a.dot'`, `GraphDebugPrintOptions(verbose=True) | {{}}`)
parts = building.split(`=2 | 3 | 1 | 0 | -1 | 2.0 | None | '2' | True | np.int8(2)`); found = [(p is building, p.is_join_required) for p in parts];
  type(parts), found, GraphBuilder.join(*parts) is building, [p.is_closed for p in parts]
GraphBuilder.join(`=building | building, 1 | building, building | *() | building, builder`)
a, b = building.split(2); r = attempt(b.`=end_building | complete | begin_building`); GraphBuilder.join(a, b); r
building.create_condition(`1`)
c = building.create_condition(1); body = building.if_then(`c | c.handle | condition`).begin_building();
  launch(body, config, kernel, other, np.int32(5)); body.end_building(); g = building.end_building().complete(); {_RUN}
kinds(building.if_else(building.create_condition(0)), 0)
bodies = building.switch(building.create_condition(0), `=2 | 1 | 0 | -1 | None | 1.5`); type(bodies), len(bodies)
building.while_loop(building.create_condition(0))
inner = builder.begin_building(); launch(inner, config, kernel, other, np.int32(5)); inner.end_building();
  building.embed(`inner | child | building`); g = building.end_building().complete(); {_RUN}
building.callback(`lambda: calls.append(1)`, user_data=`=None | 1`); building.end_building().complete().launch(stream); stream.sync(); calls
launch(building, single, nothing); d = building.end_building().graph_definition; d, [type(n) for n in d.nodes()]
g = building.end_building().complete(); g, g.upload(`stream`), g.launch(`stream`), stream.sync()
g = building.end_building().complete(); g.close(); g.close(); g
closed(building.end_building().complete()).`=launch(stream) | upload(stream) | update(definition) | __getitem__(node)`
launch(building, config, kernel, other, np.int32(5)); g = building.end_building().complete(); b = builder.begin_building();
  launch(b, config, kernel, other, np.int32(6)); g.update(`b.end_building() | b | child | g`); {_RUN}
"""

# These are methods of a definition, and also of a node.
_ADDING = """
{0}.launch(`config | LaunchConfig(grid=2, cluster=2, block=1) | LaunchConfig(grid=1, block=1, is_cooperative=True)`, `kernel`, `other`, np.int32(5))
{0}.allocate(`256`, device=`device`, memory_type=`'device' | 'host' | 'managed' | GraphMemoryType.DEVICE`, peer_access=`[] | [0]`).bytesize
a = {0}.allocate(256); a, a.deallocate(`a.dptr | 0 | -1`), a.graph == definition
a = definition.allocate(256); {0}.deallocate(a.dptr).dptr == a.dptr
{0}.memset(`other`, `7 | 256 | b'ab' | b'abc' | b'abcd'`, `16 | 999`, `1 | 2`, `0 | 32`)
{0}.memset(`=int(other.handle) | other`, 7, 16, dst_owner=`other`)
{0}.memcpy(`other`, `buffer`, `16 | 999`)
{0}.memcpy(`=int(other.handle) | other`, `=int(buffer.handle) | buffer`, 16, dst_owner=other, src_owner=buffer)
{0}.embed(`child | definition | builder`)
{0}.record(`event`)
{0}.wait(`event`)
{0}.callback(`print | ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)`, user_data=`=None | 1 | b'a'`)
{0}.join(`definition.empty() | child.empty() | *() | node, node`)
{0}.if_then(`condition | child.create_condition() | condition.handle`)
{0}.if_else(`condition`)
{0}.while_loop(`condition`)
{0}.switch(`condition`, `=2 | 1 | 0 | -1 | None | 1.5 | 2.0`)
"""

_DEFINITIONS = f"""
definition, definition == definition, definition == child, hash(definition) == hash(definition), repr(definition)[:16]
node, node == node, node in definition.nodes(), next(iter(definition.nodes())) is node, repr(node)[:10]
second = node.join(); kinds(list(definition.edges()), 0), type(definition.edges()), type(definition.nodes()), list(node.succ) == [second]
condition, condition == condition, hash(condition) == hash(condition), definition.create_condition(`1`)
node.succ.add(`definition.empty() | node | child.empty()`); len(node.succ)
node.pred.discard(`definition.empty()`), 1 in node.pred, node.pred == set()
second = node.join(); node.succ.`=remove(second) | remove(node) | clear() | add(second) | update([second]) | pop() and None`; len(second.pred)
len(put(node, `='succ' | 'pred'`, `[definition.empty()] | [node] | [child.empty()]`))
second = node.join(); second.succ.add(node); definition.instantiate()
node.destroy(); node.destroy(); node, len(definition.nodes())
node.destroy(); node.`=join() | succ.add(definition.empty()) | memset(other, 0, 4)`
node.destroy(); definition.join(node)
definition.debug_dot_print(`'a.dot' | Path('a.dot') | 'absent/a.dot'`, `GraphDebugPrintOptions()`)
definition.instantiate(`GraphCompleteOptions() | {{}}`)
definition.memset(other, 1, 16).launch(config, kernel, other, np.int32(5)); g = definition.instantiate(); {_RUN}
n = definition.if_else(condition); n.then.memset(other, 1, 16); n.else_.memset(other, 2, 16); g = definition.instantiate(); {_RUN}
n = definition.launch(config, kernel, other, np.int32(5)); n.update(config=`single`, kernel=`kernel`, args=`(other, np.int32(6))`);
  g = definition.instantiate(); {_RUN}
n = definition.launch(config, kernel, other, np.int32(5)); n.update(`=config=single | **{{}} | kernel=nothing | args=(other, np.int32(6))`); n
n = definition.memset(other, 1, 8); n.update(dst=`other`, value=`2 | b'ab'`, width=`4`, height=`1`, pitch=`0`); n
n = definition.memcpy(other, buffer, 8); n.update(dst=`other`, src=`buffer`, size=`4`); n
definition.`=memset(other, 1, 8) | memcpy(other, buffer, 8)`.update(`=**{{}} | dst_owner=other`)
n = definition.record(event); n.update(`stream.record()`); n.event == event
n = definition.wait(event); n.update(`stream.record()`); n.event == event
n = definition.callback(print); n.update(`len`); n.callback is len
n = definition.embed(child); n.update(`GraphDefinition()`); len(n.child_graph.nodes())
"""

_EXECUTABLES = f"""
g = node.graph.instantiate(); g[`node | child.empty() | definition.memset(other, 0, 4)`]
n = definition.launch(config, kernel, other, np.int32(5)); g = definition.instantiate();
  g[n].update(config=`single`, kernel=`kernel`, args=`(other, np.int32(6))`); {_RUN}
n = definition.memset(other, 1, 8); g = definition.instantiate(); g[n].update(dst=`other`, value=`2`, width=`4`, height=`1`, pitch=`0`); {_RUN}
n = definition.memcpy(other, buffer, 8); g = definition.instantiate(); g[n].update(dst=`other`, src=`buffer`, size=`4`); {_RUN}
n = definition.record(event); g = definition.instantiate(); g[n].update(`stream.record()`), g[n]
n = definition.wait(event); g = definition.instantiate(); g[n].update(`stream.record()`), g[n]
n = definition.callback(print); g = definition.instantiate(); g[n].update(`lambda: calls.append(1)`); g.launch(stream); stream.sync(); calls
n = definition.embed(child); g = definition.instantiate(); g[n].update(`child | GraphDefinition()`)
"""
_SWITCHED = """
n = definition.{}; g = definition.instantiate(); g[n].disable(); off = g[n].is_enabled; g.launch(stream);
  before = read(other); g[n].enable(); g.launch(stream); off, g[n], before, read(other)
"""


def probes(ask):
    for text in (
        _BUILDERS,
        _ADDING.format("definition"),
        _ADDING.format("node"),
        _DEFINITIONS,
        _EXECUTABLES,
    ):
        yield from listed(text)
    for work in (
        "launch(config, kernel, other, np.int32(5))",
        "memset(other, 1, 8)",
        "memcpy(other, buffer, 8)",
    ):
        yield from listed(_SWITCHED.format(work))

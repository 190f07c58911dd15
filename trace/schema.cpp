#include "trace/format.hpp"

namespace whywait::trace {

// Conventions:
// - Times are nanoseconds from process.origin_ns, stored as CUPTI gave them: an operation may seem to start before
//   its call, and a duration may be negative.
// - Rows are in no order. In a trace that was cut short, a correlation may have no call, or a call no operation.
// - NULL is "not known" or "does not apply". Columns named after an enum of this directory hold its numbers.
// - A correlation is the number of a CUDA call, widened to 64 bits so that it does not wrap. All the operations of a
//   graph launch or a batch share one.
const char* const kSchema = R"sql(
PRAGMA application_id = 1466464599;
PRAGMA user_version = 2;

CREATE TABLE process (
  -- Text:     state ('recording' until the trace is closed in good order, then 'finished'), ending (what closed it),
  --           command (shell-quoted), executable, directory, host, run, invocation, label, whywait_version,
  --           cupti_path.
  -- Integers: origin_ns (Unix time of moment 0), last_write_ns, pid, parent_pid, rank, local_rank, world_size,
  --           cupti_version, driver_version, stacks (1 if they were taken), timestamps_on_host (1 if the GPU
  --           wrote them to host memory, where they outlive a fault), buffers (1 if they were recorded),
  --           sample_period_ns (the mean, if the host was sampled), cpus (how many it could use at once),
  --           block (its number, from 1, if whywait.record() made the trace).
  -- A key whose value is not known has no row.
  key TEXT PRIMARY KEY,
  value
) WITHOUT ROWID;
CREATE TABLE settings (  -- The CUDA_* variables that affect scheduling.
  name TEXT PRIMARY KEY,
  value TEXT
) WITHOUT ROWID;
CREATE TABLE strings (
  id INTEGER PRIMARY KEY,  -- from 1
  text TEXT                -- as the program gave it: kernel names are mangled, and it need not be UTF-8
);

CREATE TABLE devices (
  id INTEGER PRIMARY KEY,  -- the CUDA ordinal
  name TEXT,
  uuid TEXT,               -- GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx
  compute_major INTEGER,
  compute_minor INTEGER,
  copy_engines INTEGER,    -- asyncEngineCount
  concurrent_kernels INTEGER,
  sm_count INTEGER,
  max_threads_per_sm INTEGER,
  max_blocks_per_sm INTEGER,
  registers_per_sm INTEGER,
  shared_bytes_per_sm INTEGER,
  memory_bytes INTEGER,
  pci_address TEXT,
  pcie_generation INTEGER, -- the most that this GPU and its slot allow
  pcie_width INTEGER,
  greatest_priority INTEGER,
  probe TEXT               -- the JSON that `whywait probe` saved for this GPU
);
CREATE TABLE contexts (
  id INTEGER PRIMARY KEY,
  device INTEGER,
  parent INTEGER,          -- of a green context
  sm_count INTEGER         -- of a green context
);
CREATE TABLE streams (
  id INTEGER PRIMARY KEY,  -- what other tables refer to
  context INTEGER,
  device INTEGER,
  number INTEGER,          -- CUPTI's, as other profilers show it
  kind INTEGER,            -- StreamKind; a per-thread default stream is Blocking
  priority INTEGER,
  name TEXT                -- given through NVTX
);
CREATE TABLE threads (
  id INTEGER PRIMARY KEY,  -- what other tables refer to
  tid INTEGER,
  name TEXT
);

CREATE TABLE apis (
  id INTEGER PRIMARY KEY,
  name TEXT,               -- without version or _ptsz suffix
  library INTEGER          -- Library
);
CREATE TABLE calls (       -- Of nested CUDA calls only the outermost. An MPI call may contain CUDA calls.
  start_ns INTEGER,
  duration_ns INTEGER,     -- NULL if it never returned
  thread INTEGER,
  api INTEGER,
  correlation INTEGER,     -- NULL for MPI
  context INTEGER,         -- the thread's current one
  stream INTEGER,          -- for graph launches and for work that leaves no operation (host callbacks, stream-ordered
                           -- allocation, prefetches, stream memory operations). Other calls have theirs in kernels,
                           -- copies, memsets, event_records or syncs.
  stack INTEGER,           -- stack_frames.stack
  result INTEGER,          -- the CUDA error code; 600 is a query's "not ready"
  flags INTEGER,           -- CallFlag
  addresses INTEGER,       -- of a launch, copy, memset, free or pool call: address_lists.list; 0 if it was given none
  scalars INTEGER          -- of a launch, memset or fingerprinted copy: scalar_lists.id
);
CREATE TABLE event_records (
  correlation INTEGER,
  stream INTEGER,
  event INTEGER,           -- repeats when the event is recorded again
  link INTEGER             -- unique to this recording of the event
);
CREATE TABLE syncs (       -- Syncs, stream waits and queries.
  correlation INTEGER,
  kind INTEGER,            -- SyncKind
  context INTEGER,
  stream INTEGER,          -- the one that is synced, queried or made to wait
  event INTEGER,           -- NULL unless its latest recording was seen, and was on a stream
  link INTEGER             -- event_records.link; where NULL, the event's latest record with a lower correlation
);

CREATE TABLE launches (    -- Each distinct kernel and configuration.
  id INTEGER PRIMARY KEY,
  name INTEGER,            -- strings.id
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,
  block_x INTEGER, block_y INTEGER, block_z INTEGER,
  registers INTEGER,       -- per thread
  static_shared_bytes INTEGER,
  dynamic_shared_bytes INTEGER,
  cooperative INTEGER,
  cluster_blocks INTEGER   -- 0 without clusters
);
CREATE TABLE kernels (     -- Copies and memsets begin with the same seven columns.
  start_ns INTEGER,        -- NULL if it was unfinished and its start is not known either
  duration_ns INTEGER,     -- NULL if it was unfinished when CUPTI was made to give it up
  stream INTEGER,
  correlation INTEGER,
  channel INTEGER,         -- the hardware queue; unique within a context and channel type
  channel_type INTEGER,    -- ChannelType
  graph_node INTEGER,      -- NULL outside graphs
  launch INTEGER
);
CREATE TABLE copies (
  start_ns INTEGER, duration_ns INTEGER, stream INTEGER, correlation INTEGER,
  channel INTEGER, channel_type INTEGER, graph_node INTEGER,
  bytes INTEGER,
  direction INTEGER,       -- Direction
  source INTEGER,          -- Memory
  destination INTEGER,     -- Memory
  count INTEGER,           -- more than 1 where it stands for a batch
  source_device INTEGER,   -- peer copies only
  destination_device INTEGER
);
CREATE TABLE memsets (
  start_ns INTEGER, duration_ns INTEGER, stream INTEGER, correlation INTEGER,
  channel INTEGER, channel_type INTEGER, graph_node INTEGER,
  bytes INTEGER,
  memory INTEGER           -- Memory
);
CREATE TABLE host_functions (  -- The runs of cudaLaunchHostFunc's functions and of graphs' host nodes, from CUPTI 13.1.
  start_ns INTEGER,
  duration_ns INTEGER,     -- NULL if it had not returned
  stream INTEGER,          -- the one that waits for it
  correlation INTEGER,
  graph_node INTEGER,      -- NULL outside graphs
  thread INTEGER           -- the driver's, on which it ran
);
CREATE TABLE migrations (  -- Managed memory moved on demand, and the GPU's faults on it.
  start_ns INTEGER,
  duration_ns INTEGER,
  kind INTEGER,            -- MigrationKind
  device INTEGER,
  bytes INTEGER,
  address INTEGER,         -- of the first page; NULL unless buffers were recorded
  cause INTEGER            -- MigrationCause
);

CREATE TABLE graph_nodes ( -- Of instantiated graphs. A node listed here has all its incoming edges in graph_edges.
  id INTEGER PRIMARY KEY,  -- as in kernels.graph_node
  graph INTEGER,
  kind INTEGER,            -- NodeKind
  parent INTEGER           -- the child-graph or conditional node that it lies in, which has an edge from its last nodes
);
CREATE TABLE graph_edges (
  source INTEGER,          -- graph_nodes.id: target depends on source
  target INTEGER,
  programmatic INTEGER     -- 1 if target may start before source has ended
);
CREATE TABLE node_arguments (  -- What a node was given when its graph was instantiated.
  node INTEGER,            -- graph_nodes.id
  addresses INTEGER,       -- as in calls
  scalars INTEGER
);
CREATE TABLE graph_updates (   -- From this time on, a graph's node_arguments no longer hold.
  graph INTEGER,
  time_ns INTEGER
);

CREATE TABLE allocations ( -- Those that were alive at some time when the recorder was looking.
  id INTEGER PRIMARY KEY,
  start_ns INTEGER,        -- of an `earlier` one, perhaps only when the recorder came, or began to look
  end_ns INTEGER,          -- NULL if it was not seen being freed
  address INTEGER,
  bytes INTEGER,
  kind INTEGER,            -- AllocationKind
  stack INTEGER,           -- stack_frames.stack
  earlier INTEGER          -- 1 if it was made while the recorder was not looking
);
CREATE INDEX allocations_by_address ON allocations (address, kind = 9, start_ns);
CREATE TABLE address_lists (
  list INTEGER,            -- from 1; shared by calls that were given the same addresses
  role INTEGER,            -- AddressRole
  parameter INTEGER,       -- arguments: from 0
  offset INTEGER,          -- arguments: of the pointer within that parameter
  address INTEGER,         -- NULL for a CUDA array
  bytes INTEGER,           -- copies and memsets: from the first byte to the last
  exact INTEGER            -- 1 if just those bytes are touched: no pitch, and no batch
);
CREATE TABLE scalar_lists (
  id INTEGER PRIMARY KEY,
  hashes BLOB              -- four bytes per parameter: a keyed hash of its value, less any addresses in it.
                           -- A memset has one, of its value, and a copy one, of a sample of its host side.
);

CREATE TABLE ranges (      -- NVTX.
  start_ns INTEGER,
  duration_ns INTEGER,     -- NULL if it was never closed; 0 for a mark
  thread INTEGER,          -- the one that opened it
  name INTEGER,            -- strings.id
  domain INTEGER,          -- strings.id; NULL for the default domain
  kind INTEGER             -- RangeKind
);
CREATE TABLE messages (    -- This rank's part in each collective, send or receive of NCCL and MPI.
  time_ns INTEGER,         -- MPI: the start of the call that began it. NCCL: its kernel is the thread's next launch.
  thread INTEGER,
  done_ns INTEGER,         -- MPI: the end of the call that completed it. NULL for NCCL.
  done_thread INTEGER,
  pattern INTEGER,         -- Pattern
  communicator INTEGER,    -- the same in all its ranks. MPI's made before CUDA started are known only by their members.
  ranks INTEGER,           -- the communicator's size
  rank INTEGER,            -- this one's, in the communicator
  peer INTEGER,            -- likewise that of the root, or of the other end
  tag INTEGER,
  sequence INTEGER,        -- from 0: among the communicator's collectives, or the messages of this peer, way and tag
  bytes INTEGER            -- of the buffer; where ranks exchange parts, of one part
);
CREATE TABLE overheads (   -- Time that CUPTI or the driver spent on a thread, usually inside a call.
  start_ns INTEGER,
  duration_ns INTEGER,
  thread INTEGER,
  kind INTEGER,            -- OverheadKind
  cupti_kind INTEGER       -- CUpti_ActivityOverheadKind
);

CREATE TABLE samples (     -- What a host thread was seen doing. Equal samples in a row share one row.
  start_ns INTEGER,        -- of the first
  duration_ns INTEGER,     -- until the last
  count INTEGER,
  thread INTEGER,
  state INTEGER,           -- HostState
  stack INTEGER,           -- stack_frames.stack: its Python frames, or where native code is blocked
  system_call INTEGER,     -- strings.id of the one that it is blocked in
  holder INTEGER           -- threads.id of the thread that holds the GIL for which it waits
);
CREATE TABLE children (    -- Child processes, such as a DataLoader's workers, a few times a second.
  time_ns INTEGER,
  pid INTEGER,
  name INTEGER,            -- strings.id
  cpu_ns INTEGER           -- used since it started
);

CREATE TABLE modules (
  id INTEGER PRIMARY KEY,
  path TEXT,
  build_id TEXT            -- hexadecimal; empty if it has none
);
CREATE TABLE stack_frames (
  stack INTEGER,           -- from 1
  depth INTEGER,           -- 0 is innermost
  kind INTEGER,            -- FrameKind
  module INTEGER,          -- native frames
  offset INTEGER,          -- native frames: of the return address, from the module's load bias
  function INTEGER,        -- Python frames: strings.id
  file INTEGER,            -- Python frames: strings.id
  line INTEGER             -- Python frames
);
CREATE TABLE resolved_lines (  -- Added by `whywait run` and `whywait resolve`.
  module INTEGER,
  offset INTEGER,
  depth INTEGER,           -- 0 is the innermost inlined function
  function TEXT,
  file TEXT,               -- empty without debug information
  line INTEGER,
  PRIMARY KEY (module, offset, depth)
) WITHOUT ROWID;

CREATE TABLE clocks (      -- The host's clocks, read together about once a second.
  time_ns INTEGER,         -- the trace's, which keeps the pace of CUPTI's: real time, or the raw monotonic clock
  realtime_ns INTEGER,
  monotonic_ns INTEGER
);
CREATE TABLE captures (    -- When recording was on. No row means that it never was.
  id INTEGER PRIMARY KEY,
  start_ns INTEGER,
  end_ns INTEGER           -- NULL if it was still on when the trace was cut short
);
CREATE TABLE losses (      -- Records that are missing from the other tables, and the interval in which that was noticed.
  start_ns INTEGER,
  end_ns INTEGER,
  records INTEGER,
  reason TEXT              -- 'dropped' by CUPTI, 'backlog' of the writer, 'untimed', or 'unreadable'
);
CREATE TABLE notices (     -- What a reader must be told.
  time_ns INTEGER,
  code TEXT,
  message TEXT,            -- whole sentences
  incomplete INTEGER       -- 1 if work that was meant to be recorded is missing
);

CREATE VIEW operations AS
  SELECT o.kind, o.name, o.start_ns, o.start_ns + o.duration_ns AS end_ns, o.duration_ns, s.device,
         s.number AS stream, o.channel, o.bytes, o.correlation, o.graph_node
  FROM (
    SELECT 'kernel' AS kind, n.text AS name, start_ns, duration_ns, stream, channel, NULL AS bytes, correlation,
           graph_node
      FROM kernels k LEFT JOIN launches l ON l.id = k.launch LEFT JOIN strings n ON n.id = l.name
    UNION ALL
    SELECT 'copy', CASE direction WHEN 1 THEN 'h2d' WHEN 2 THEN 'd2h' WHEN 3 THEN 'd2d' WHEN 4 THEN 'h2h'
                                  WHEN 5 THEN 'peer' END,
           start_ns, duration_ns, stream, channel, bytes, correlation, graph_node FROM copies
    UNION ALL
    SELECT 'memset', 'memset', start_ns, duration_ns, stream, channel, bytes, correlation, graph_node FROM memsets
  ) o LEFT JOIN streams s ON s.id = o.stream;
CREATE VIEW api_calls AS
  SELECT a.name, c.start_ns, c.start_ns + c.duration_ns AS end_ns, c.duration_ns, t.tid, c.correlation, c.result,
         c.flags & 1 AS captured, c.stack
  FROM calls c LEFT JOIN apis a ON a.id = c.api LEFT JOIN threads t ON t.id = c.thread;
CREATE VIEW nvtx_ranges AS
  SELECT n.text AS name, d.text AS domain, r.start_ns, r.start_ns + r.duration_ns AS end_ns, r.duration_ns, t.tid
  FROM ranges r LEFT JOIN strings n ON n.id = r.name LEFT JOIN strings d ON d.id = r.domain
                LEFT JOIN threads t ON t.id = r.thread;
CREATE VIEW host_samples AS
  SELECT t.tid, CASE s.state WHEN 1 THEN 'running' WHEN 2 THEN 'sleeping' WHEN 3 THEN 'reading' WHEN 4 THEN 'writing'
                             WHEN 5 THEN 'waiting' WHEN 6 THEN 'lock' WHEN 7 THEN 'gil' WHEN 8 THEN 'collecting'
                             WHEN 9 THEN 'blocked' END AS state,
         s.start_ns, s.start_ns + s.duration_ns AS end_ns, s.duration_ns, s.count, s.stack, c.text AS system_call,
         h.tid AS holder_tid
  FROM samples s LEFT JOIN threads t ON t.id = s.thread LEFT JOIN threads h ON h.id = s.holder
                 LEFT JOIN strings c ON c.id = s.system_call;
CREATE VIEW buffers AS
  SELECT id, CASE kind WHEN 1 THEN 'device' WHEN 2 THEN 'pinned' WHEN 3 THEN 'registered' WHEN 4 THEN 'managed'
                       WHEN 5 THEN 'pool' WHEN 6 THEN 'virtual' WHEN 7 THEN 'imported' WHEN 8 THEN 'pageable'
                       WHEN 9 THEN 'block' END AS kind,
         address, bytes, start_ns, end_ns, stack
  FROM allocations WHERE allocations.kind <= 9;
CREATE VIEW operation_arguments AS
  SELECT correlation, NULL AS graph_node, start_ns + duration_ns AS time_ns, addresses,
         (SELECT hex(hashes) FROM scalar_lists WHERE id = scalars) AS scalars
    FROM calls WHERE addresses IS NOT NULL
     AND addresses NOT IN (SELECT list FROM address_lists WHERE role = 3)
  UNION ALL
  SELECT o.correlation, o.graph_node, o.start_ns, n.addresses,
         (SELECT hex(hashes) FROM scalar_lists WHERE id = n.scalars)
    FROM operations o JOIN node_arguments n ON n.node = o.graph_node
   WHERE NOT EXISTS (SELECT 1 FROM graph_updates u WHERE u.graph = n.node >> 32 AND u.time_ns < o.start_ns);
CREATE VIEW buffer_uses AS
  SELECT g.correlation, g.graph_node,
         CASE l.role WHEN 0 THEN 'argument' WHEN 1 THEN 'source' WHEN 2 THEN 'destination' END AS role,
         l.parameter + 1 AS argument, l.address, l.bytes,
         -- Down the distinct addresses, trying each one's latest block and then its latest allocation. A pool hands
         -- one address out too often to try them all.
         (WITH RECURSIVE below (base, block) AS (
            SELECT l.address + 1, 0
            UNION ALL
            SELECT CASE WHEN block THEN base ELSE (SELECT max(address) FROM allocations WHERE address < base) END,
                   NOT block FROM below WHERE base IS NOT NULL)
          SELECT a.id FROM below CROSS JOIN allocations a
              ON a.id = (SELECT id FROM allocations WHERE address = base AND (kind = 9) = block AND kind <= 9
                            AND start_ns <= g.time_ns ORDER BY start_ns DESC LIMIT 1)
           WHERE base <= l.address AND base + a.bytes > l.address AND coalesce(a.end_ns >= g.time_ns, 1)
           LIMIT 1) AS buffer
  FROM operation_arguments g JOIN address_lists l ON l.list = g.addresses;
CREATE VIEW source_lines AS
  SELECT f.stack, f.depth, coalesce(r.depth, 0) AS inline_depth, m.path AS module,
         coalesce(r.function, fn.text) AS function, coalesce(r.file, fl.text) AS file, coalesce(r.line, f.line) AS line
  FROM stack_frames f LEFT JOIN modules m ON m.id = f.module
       LEFT JOIN resolved_lines r ON r.module = f.module AND r.offset = f.offset
       LEFT JOIN strings fn ON fn.id = f.function LEFT JOIN strings fl ON fl.id = f.file;
)sql";

}  // namespace whywait::trace

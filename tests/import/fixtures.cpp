// One program in three formats: an upload on stream 13, an event, a kernel on stream 14 behind it, and a stream sync.
#include "tests/import/support.hpp"

namespace whywait::import::test {

// Process 5 is 5 << 24 = 83886080, and its thread 6 is 83886086.
const char* const kNsysRows = R"sql(
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'cudaMemcpyAsync_v3020'), (2, 'cudaEventRecord_v3020'), (3, 'cudaStreamWaitEvent_v3020'),
  (4, 'cudaLaunchKernel_v7000'), (5, 'cudaStreamSynchronize_ptsz_v7000'), (6, 'cudaGetDevice_v3020'), (7, 'scale(float*)');
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid DEFAULT 83886086, correlationId, nameId, returnValue, callchainId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId, nameId) VALUES
  (100, 200, 1, 1), (300, 400, 2, 2), (500, 600, 3, 3), (700, 800, 4, 4), (810, 820, 5, 6), (900, 3100, 6, 5);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId DEFAULT 0, contextId DEFAULT 1, streamId, correlationId,
  globalPid DEFAULT 83886080, demangledName DEFAULT 7, gridX DEFAULT 64, gridY DEFAULT 2, gridZ DEFAULT 1, blockX DEFAULT 256,
  blockY DEFAULT 1, blockZ DEFAULT 1, registersPerThread DEFAULT 32, staticSharedMemory DEFAULT 16, dynamicSharedMemory DEFAULT 4096);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, correlationId) VALUES (2100, 3000, 14, 4);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, contextId, streamId, correlationId, globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1000, 2000, 0, 1, 13, 1, 83886080, 4096, 1, 1, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (contextId, streamId, correlationId, globalPid, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (1, 13, 2, 83886080, 9, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, contextId, streamId, correlationId, globalPid, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (510, 1, 14, 3, 83886080, 9, 1), (910, 1, 14, 6, 83886080, 4294967295, 4294967295);
CREATE TABLE NVTX_EVENTS (start, end, eventType DEFAULT 59, text, globalTid DEFAULT 83886086, textId, domainId);
INSERT INTO NVTX_EVENTS (start, end, text) VALUES (0, 3200, 'step#12');
CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name, asyncEngines, smCount, maxWarpsPerSm, threadsPerWarp);
INSERT INTO TARGET_INFO_GPU VALUES (0, 1, 'Other GPU', 5, 80, 64, 32), (1, 0, 'Test GPU', 1, 108, 48, 32);
CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, contextId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (13, 5, 1, 0, 1), (14, 5, 1, 4294967291, 2);
)sql";

const char* const kNsysSampleRows = R"sql(
INSERT INTO StringIds VALUES (20, 'main'), (21, 'parse'), (22, '/opt/app'), (23, 'fread'), (24, 'pthread_cond_wait'),
  (25, '[Max depth]'), (26, 'do_page_fault');
CREATE TABLE COMPOSITE_EVENTS (id, start, threadState DEFAULT 1, globalTid DEFAULT 83886086, cpuCycles DEFAULT 1);
INSERT INTO COMPOSITE_EVENTS (id, start) VALUES (1, 4000), (2, 4100), (3, 4200), (4, 4300), (5, 4900), (6, 5000);
INSERT INTO COMPOSITE_EVENTS VALUES (7, 4950, 7, 83886086, 0), (8, 4000, 1, 100663302, 1), (9, 6000, 3, 83886086, 1);
CREATE TABLE SAMPLING_CALLCHAINS (id, stackDepth, symbol, module DEFAULT 22, kernelMode, unresolved, specialEntry);
INSERT INTO SAMPLING_CALLCHAINS (id, stackDepth, symbol) VALUES (1, 1, 20), (2, 1, 21), (1, 0, 21), (2, 2, 20), (3, 0, 20),
  (4, 0, 23), (5, 0, 20), (6, 0, 20), (8, 0, 21);
INSERT INTO SAMPLING_CALLCHAINS VALUES (2, 0, 26, 22, 1, NULL, NULL), (2, 3, 25, 25, NULL, NULL, 1);
CREATE TABLE OSRT_API (start, end, globalTid, nameId, callchainId);
INSERT INTO OSRT_API VALUES (4250, 4800, 83886086, 23, 1), (4400, 4500, 83886086, 24, 0), (10, 9000, 83886087, 24, 0),
  (10, 20, 100663302, 23, 1);
CREATE TABLE OSRT_CALLCHAINS AS SELECT 1 id, 0 stackDepth, 21 symbol, 22 module;
)sql";

const char* const kNativeRows = R"sql(
INSERT INTO process VALUES ('state', 'finished'), ('command', './app'), ('host', 'node'), ('pid', 5), ('run', 'r1'),
  ('origin_ns', 1700000000000000000), ('last_write_ns', 9000);
INSERT INTO settings VALUES ('CUDA_DEVICE_MAX_CONNECTIONS', '1');
INSERT INTO strings VALUES (1, '_Z5scalePf'), (2, 'step#12'), (3, 'train'), (4, 'train.py');
INSERT INTO devices (id, name, copy_engines, sm_count) VALUES (0, 'Test GPU', 1, 108), (1, 'Other GPU', 5, 80);
INSERT INTO contexts (id, device) VALUES (1, 0);
INSERT INTO streams (id, context, device, number, kind, priority) VALUES (1, 1, 0, 13, 1, 0), (2, 1, 0, 14, 2, -5);
INSERT INTO threads (id, tid) VALUES (1, 6), (2, 7);
INSERT INTO apis (id, name) VALUES (1, 'cudaMemcpyAsync'), (2, 'cudaEventRecord'), (3, 'cudaStreamWaitEvent'),
  (4, 'cudaLaunchKernel'), (5, 'cudaStreamSynchronize'), (6, 'cudaGraphLaunch'), (7, 'MPI_Sendrecv'), (8, 'cudaEventQuery');
INSERT INTO calls (start_ns, duration_ns, thread, api, correlation, stack) VALUES
  (100, 100, 1, 1, 1, NULL), (300, 100, 1, 2, 2, NULL), (500, 100, 1, 3, 3, NULL), (700, 100, 1, 4, 4, 1), (900, 2200, 1, 5, 6, 2);
INSERT INTO event_records (correlation, stream, event, link) VALUES (2, 1, 9, 1);
INSERT INTO syncs (correlation, kind, context, stream, event, link) VALUES (3, 2, 1, 2, 9, 1), (6, 3, 1, 2, NULL, NULL);
INSERT INTO launches (id, name, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, static_shared_bytes,
  dynamic_shared_bytes) VALUES (1, 1, 64, 2, 1, 256, 1, 1, 32, 16, 4096);
INSERT INTO kernels (start_ns, duration_ns, stream, correlation, channel, channel_type, launch) VALUES (2100, 900, 2, 4, 3, 1, 1);
INSERT INTO copies (start_ns, duration_ns, stream, correlation, channel, channel_type, bytes, direction, source, destination)
  VALUES (1000, 1000, 1, 1, 3, 2, 4096, 1, 2, 3);
INSERT INTO ranges (start_ns, duration_ns, thread, name, kind) VALUES (0, 3200, 1, 2, 1), (50, 0, 1, 2, 3);
INSERT INTO overheads (start_ns, duration_ns, thread, kind) VALUES (710, 50, 1, 2), (0, 10, 2, 1);
INSERT INTO modules VALUES (1, '/opt/app', 'abcd');
INSERT INTO stack_frames (stack, depth, kind, module, offset, function, file, line) VALUES
  (1, 1, 2, NULL, NULL, 3, 4, 12), (1, 0, 1, 1, 4096, NULL, NULL, NULL), (2, 0, 1, 1, 8192, NULL, NULL, NULL);
INSERT INTO resolved_lines VALUES (1, 4096, 0, 'inlined', 'app.h', 3), (1, 4096, 1, 'main', 'app.cu', 40);
INSERT INTO captures VALUES (1, 0, 9000);
)sql";

const char* const kNativeBufferRows = R"sql(
INSERT INTO process VALUES ('buffers', 1);
INSERT INTO allocations VALUES (1, 10, NULL, 4096, 4096, 1, 1, 0), (2, 20, NULL, 65536, 4096, 2, 2, 0);
INSERT INTO address_lists VALUES (1, 1, NULL, NULL, 65536, 4096, 1), (1, 2, NULL, NULL, 4096, 4096, 1),
  (2, 0, 0, 0, 4104, NULL, 0);
INSERT INTO scalar_lists VALUES (1, x'01020304');
UPDATE calls SET addresses = 1 WHERE correlation = 1;
UPDATE calls SET addresses = 2, scalars = 1 WHERE correlation = 4;
)sql";

const char* const kNativeSampleRows = R"sql(
INSERT INTO process VALUES ('sample_period_ns', 100), ('cpus', 4);
INSERT INTO threads (id, tid) VALUES (3, 2), (4, 3);
INSERT INTO strings VALUES (5, 'clock_nanosleep'), (6, 'pt_data_worker');
INSERT INTO stack_frames (stack, depth, kind, function, file, line) VALUES (3, 0, 2, 3, 4, 20);
INSERT INTO samples VALUES (1000, 400, 5, 1, 2, 3, 5, NULL), (50, 0, 1, 3, 7, NULL, NULL, 4), (100, 200, 3, 1, 1, 3, NULL, NULL);
INSERT INTO children VALUES (2000, 9, 6, 700), (1000, 9, 6, 200);
)sql";

const char* const kKinetoEvents = R"json(
{"ph": "X", "cat": "user_annotation", "name": "step#12", "pid": 5, "tid": 6, "ts": 1700000000000000, "dur": 3.2},
{"ph": "X", "cat": "python_function", "name": "a (1)/train.py(12): train", "pid": 5, "tid": 6, "ts": 1700000000000000.01, "dur": 3.15},
{"ph": "X", "cat": "python_function", "name": "<built-in method mul>", "pid": 5, "tid": 6, "ts": 1700000000000000.64, "dur": 0.22},
{"ph": "X", "cat": "cpu_op", "name": "aten::mul", "pid": 5, "tid": 6, "ts": 1700000000000000.65, "dur": 0.2, "args": {"Input Dims": [[4], []]}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaMemcpyAsync", "pid": 5, "tid": 6, "ts": 1700000000000000.1, "dur": 0.1, "args": {"correlation": 1}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaEventRecord", "pid": 5, "tid": 6, "ts": 1700000000000000.3, "dur": 0.1, "args": {"correlation": 2}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaStreamWaitEvent", "pid": 5, "tid": 6, "ts": 1700000000000000.5, "dur": 0.1, "args": {"correlation": 3}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 5, "tid": 6, "ts": 1700000000000000.7, "dur": 0.1, "args": {"correlation": 4}},
{"ph": "X", "cat": "cuda_runtime", "name": "INVALID", "pid": 5, "tid": 6, "ts": 1700000000000000.81, "dur": 0.01, "args": {"cbid": 409, "correlation": 5}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaStreamSynchronize", "pid": 5, "tid": 6, "ts": 1700000000000000.9, "dur": 2.2, "args": {"correlation": 6}},
{"ph": "X", "cat": "cuda_sync", "name": "Stream Wait Event", "pid": 0, "tid": 14, "ts": 1700000000000000.51, "dur": 0.01, "args": {"wait_on_stream": 13, "wait_on_cuda_event_record_corr_id": 2, "wait_on_cuda_event_id": 9, "stream": 14, "correlation": 3, "device": 0, "context": 1}},
{"ph": "X", "cat": "cuda_sync", "name": "Stream Sync", "pid": 0, "tid": 14, "ts": 1700000000000000.91, "dur": 2.1, "args": {"stream": 14, "correlation": 6, "device": 0, "context": 1}},
{"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD (Pinned -> Device)", "pid": 0, "tid": 13, "ts": 1700000000000001, "dur": 1, "args": {"device": 0, "context": 1, "stream": 13, "correlation": 1, "bytes": 4096}},
{"ph": "X", "cat": "kernel", "name": "scale(float*)", "pid": 0, "tid": 14, "ts": 1700000000000002.1, "dur": 0.9, "args": {"device": 0, "context": 1, "stream": 14, "correlation": 4, "registers per thread": 32, "shared memory": 4112, "grid": [64, 2, 1], "block": [256, 1, 1]}},
{"ph": "f", "id": 4, "pid": 0, "tid": 14, "ts": 1700000000000002.1, "cat": "ac2g", "name": "ac2g", "bp": "e"},
{"name": "process_name", "ph": "M", "pid": 5, "tid": 0, "args": {"name": "python3"}})json";

}  // namespace whywait::import::test

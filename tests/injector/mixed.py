"""What a trace of `gpu_program mixed` must hold, whether it ran on a GPU or was played back."""


def check_mixed(test, trace):
    test.assertEqual(trace.kernels(), {"spin": 3, "empty": 3})
    test.assertEqual(
        trace.rows("SELECT DISTINCT grid_x, block_x, dynamic_shared_bytes, registers > 0, channel_type "
                   "FROM kernels JOIN launches l ON l.id = launch WHERE grid_x > 1"),
        [(2, 64, 256, 1, 1)],
    )
    test.assertEqual(
        trace.rows("SELECT direction, source, destination, bytes, count(*) FROM copies WHERE bytes > 128 GROUP BY 1"),
        [(1, 2, 3, 1 << 20, 3), (2, 3, 1, 1 << 20, 3), (3, 3, 3, 8192, 3)],
    )
    test.assertEqual(trace.column("SELECT bytes FROM memsets"), [4096] * 3)
    test.assertEqual(trace.count("operations WHERE duration_ns IS NULL OR duration_ns <= 0 OR channel IS NULL"), 0)
    test.assertEqual(trace.count("operations WHERE correlation NOT IN (SELECT correlation FROM calls)"), 0)
    test.assertEqual(trace.count("(SELECT 1 FROM calls GROUP BY correlation HAVING count(*) > 1)"), 0)

    def streams(table, condition="1"):
        return trace.rows(f"SELECT DISTINCT s.kind, s.priority FROM {table} t JOIN streams s ON s.id = t.stream "
                          f"WHERE {condition} ORDER BY 1")

    urgent, blocking, legacy = (2, -1), (1, 0), (3, 0)
    test.assertEqual(streams("kernels"), [blocking, urgent])
    test.assertEqual(streams("copies", "direction = 2"), [legacy])
    test.assertEqual(streams("event_records"), [urgent])
    test.assertEqual(streams("syncs", "t.kind = 2"), [blocking])
    test.assertEqual(streams("syncs", "t.kind = 3"), [blocking, urgent])
    test.assertEqual(trace.count("syncs WHERE kind = 4 AND context IN (SELECT id FROM contexts)"), 3)

    names = dict(trace.rows("SELECT name, count(*) FROM api_calls GROUP BY 1"))
    for name in ("cudaEventRecord", "cudaStreamWaitEvent", "cudaEventSynchronize", "cudaStreamSynchronize", "cudaMemcpy",
                 "cudaDeviceSynchronize", "cudaMallocAsync", "cudaLaunchHostFunc", "cudaEventQuery", "cudaStreamQuery"):
        test.assertEqual(names[name], 3, name)
    test.assertEqual([name for name in names if "Get" in name or name.startswith("cuMemcpy")], [])
    test.assertEqual(trace.column("SELECT DISTINCT result FROM api_calls WHERE name LIKE '%Query'"), [600])

    # The event is recorded again in each round, and its query, wait and sync belong to that round's record.
    links = trace.rows("SELECT e.correlation, s.correlation FROM syncs s JOIN event_records e USING (link) ORDER BY 2")
    records = trace.column("SELECT correlation FROM event_records ORDER BY 1")
    test.assertEqual([record for record, _ in links], sorted(records * 3) )
    test.assertEqual(trace.count("syncs WHERE event IN (SELECT event FROM event_records)"), 9)

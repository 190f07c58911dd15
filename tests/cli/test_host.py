from support import SAMPLES, CommandTest, flat


class HostCode(CommandTest):
    def process(self, name):
        (process,) = self.json("report", SAMPLES / f"{name}.sqlite")["processes"]
        return process

    def test_a_line_has_one_row_for_each_state(self):
        for name in "jax_recompile.slow", "torch_one_worker.slow":
            rows = [(row["label"], row["function"], row["state"]) for row in self.process(name)["host_time"]]
            self.assertEqual(len(rows), len(set(rows)))

    def test_the_call_of_a_jitted_function_is_not_taken_for_a_read(self):
        (finding,) = self.process("jax_read.fixed")["findings"]
        self.assertEqual((finding["kind"], [site["line"] for site in finding["sites"]]), ("read_later", [44]))

    def test_no_gain_exceeds_the_time_that_there_is(self):
        process = self.process("torch_gil.slow")
        self.assertLessEqual(process["findings"][0]["gain_high_ns"], process["untraced_steady_ns"])

    def test_explain_shows_all_of_the_host_work_that_ends_the_step_before(self):
        (finding,) = self.process("torch_log.slow")["findings"]
        chain = flat(self.whywait("explain", SAMPLES / "torch_log.slow.sqlite", finding["explain"]))
        self.assertRegex(chain, r"\d ms host_work logging \(log_lines\.py:24\)")

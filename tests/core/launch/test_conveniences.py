@on_fake_driver
def test_awaiting_lets_other_tasks_run_and_can_be_cancelled(fake):
    _, stream = start()

    async def main():
        fake.pause()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(stream, 0.01)
        event = stream.record()
        asyncio.get_running_loop().call_later(0.01, fake.finish)
        await event
        assert event.is_done
        fake.fail_next("cuEventQuery", 700)
        with pytest.raises(CUDAError, match="kernel failed"):
            await stream

    asyncio.run(main())


@on_fake_driver
def test_a_gpu_is_available_once_the_driver_starts(fake):
    fake.fail_next("cuInit", 100)
    assert (is_available(), is_available()) == (False, True)


def test_no_gpu_is_available_without_a_driver():
    code = "import cuda.core; print(cuda.core.is_available())"
    assert run_script(code, CUDA_PYTHON_DRIVER_LIBRARY="/no/such/file").stdout == "False\n"

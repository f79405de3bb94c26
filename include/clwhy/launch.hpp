// The whole launch library.
#pragma once

#include <clwhy/buffer.hpp>
#include <clwhy/context.hpp>
#include <clwhy/device.hpp>
#include <clwhy/error.hpp>
#include <clwhy/event.hpp>
#include <clwhy/image.hpp>
#include <clwhy/kernel.hpp>
#include <clwhy/program.hpp>
#include <clwhy/queue.hpp>
#include <clwhy/range.hpp>
#include <clwhy/reduction.hpp>

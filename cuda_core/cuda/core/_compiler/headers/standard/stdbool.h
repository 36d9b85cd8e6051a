#pragma once
// C++ has bool.

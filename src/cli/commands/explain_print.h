/* Prints a forecast: the route, how each rule came out, and the timeline. */
#pragma once

#include "policy/forecast.h"

void explanation_print(const Config *config, const Forecast *forecast, GTimeZone *zone);
void explanation_print_json(const Config *config, const Forecast *forecast);

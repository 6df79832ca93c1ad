-- Prints one line when a request is far above the history of that job. It never changes or refuses a job, and is
-- silent unless the agent on this host answers within 200 ms.
--
-- Copy it beside slurm.conf, and set CliFilterPlugins=lua. If you have a filter already, end yours with
--   pcall(dofile, "/path/to/this/cli_filter.lua")

local SOCKET = os.getenv("JOBTALLY_SOCKET") or "/run/jobtally/jobtally.sock"
local UNSET_TIME = "2982616-04:14:00" -- before Slurm 23.11

-- What is left means nothing to a shell.
local function encoded(text)
  return (text:sub(1, 1024):gsub("[^0-9A-Za-z]", function(c) return ("%%%02X"):format(c:byte()) end))
end

local function hint(options)
  local name = options["job-name"] or options["wrap"] and "wrap" or (options["argv"][1] or ""):match("[^/]*$")
  local query = "job-name=" .. encoded(name)
  for _, option in ipairs({ "comment", "mem", "mem-per-cpu", "time", "cpus-per-task" }) do
    local value = options[option]
    if value and value ~= UNSET_TIME then query = query .. "&" .. option .. "=" .. encoded(value) end
  end
  local curl = io.popen("curl -q --silent --fail --noproxy '*' --max-time 0.18 --unix-socket '"
    .. SOCKET:gsub("'", "'\\''") .. "' 'http://localhost/v1/hint?" .. query .. "' </dev/null 2>/dev/null")
  local line = curl:read("*a"):match("^([^\n]+)\n")
  curl:close()
  if line then slurm.log_info("%s", line) end
end

local function succeed() return slurm.SUCCESS end
local sites_pre_submit = slurm_cli_pre_submit or succeed
slurm_cli_setup_defaults = slurm_cli_setup_defaults or succeed
slurm_cli_post_submit = slurm_cli_post_submit or succeed

function slurm_cli_pre_submit(options, offset)
  local result = sites_pre_submit(options, offset)
  local is_step = options["type"] == "srun" and os.getenv("SLURM_JOB_ID")
  if result == slurm.SUCCESS and offset == 0 and not is_step then pcall(hint, options) end
  return result
end

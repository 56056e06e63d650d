variable "topic" {
  description = "The topic that the function reads, and is named after."
  type        = object({ id = string, name = string })
}

variable "export" {
  description = "Its entry point in RespotFunctions.java."
  type        = string
}

variable "description" {
  description = "What the console says of it."
  type        = string
}

variable "common" {
  description = "What all of a deployment's functions share."
  type = object({
    project         = string
    region          = string
    labels          = map(string)
    entry_point     = string
    repository      = string
    source_bucket   = string
    source_object   = string
    account         = string
    build_account   = string
    trigger_account = string
    max_instances   = number
    environment     = map(string)
  })
}
